// Graph algorithms over adjacency lists and linked nodes.
// RUN: %check %s --opt 0 --opt 2 --launches 5

#include <algorithm>
#include <climits>
#include <cstdio>
#include <vector>

struct Edge {
  int to;
  short weight;
};

struct Node {
  int key;
  Node *left = nullptr, *right = nullptr;
};

int main() {
  const int n = 200;
  std::vector<std::vector<Edge>> graph(n);
  for (int v = 0; v < n; ++v)
    for (int e = 0; e < v % 4; ++e)
      graph[v].push_back({(v * 7 + e * 31 + 1) % n, short(1 + (v + e) % 5)});

  std::vector<int> distance(n, INT_MAX), next;
  distance[3] = 0;
  for (bool again = true; again;) {
    next = distance;
    [[tornado::parallel]] for (int v = 0; v < n; ++v) {
      if (distance[v] == INT_MAX)
        continue;
      for (const auto &[to, weight] : graph[v])
        next[to] = std::min(next[to], distance[v] + weight);
    }
    again = false;
    [[tornado::parallel]] for (int v = 0; v < n; ++v)
      again |= next[v] != distance[v];
    distance.swap(next);
  }
  long reached = 0, sum = 0;
  [[tornado::parallel]] for (const int d : distance)
    if (d != INT_MAX)
      ++reached, sum += d;
  std::printf("%ld %ld\n", reached, sum);

  std::vector<Node> pool(64);
  for (int i = 0; i < 64; ++i) {
    pool[i].key = i * 37 % 101;
    for (Node *at = pool.data(); i > 0;) {
      Node *&child = pool[i].key < at->key ? at->left : at->right;
      if (!child) {
        child = &pool[i];
        break;
      }
      at = child;
    }
  }
  std::vector<const Node *> found(101);
  const Node *root = pool.data();
  [[tornado::parallel]] for (int key = 0; key < 101; ++key) {
    const Node *at = root;
    while (at && at->key != key)
      at = key < at->key ? at->left : at->right;
    found[key] = at;
  }
  std::printf("%td %td\n", std::count(found.begin(), found.end(), nullptr),
              found[74] - root);

  std::sort(distance.begin(), distance.end());
  std::vector<int> rank(40);
  [[tornado::parallel]] for (int d = 0; d < 40; ++d)
    rank[d] = int(std::lower_bound(distance.begin(), distance.end(), d) -
                  distance.begin());
  std::printf("%d %d\n", rank[10], rank[39]);
}
