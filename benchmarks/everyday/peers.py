"""The peer of each everyday loop: its best library form, or the card's copy rate
for the bytes that it must move. The data and the samples are those of Cases.cpp."""

import functools
import importlib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

torch = importlib.import_module("torch")
functional = torch.nn.functional
Tensor = Any


@dataclass
class Peer:
    label: str
    milliseconds: float
    # What our loop must give, for each of its results.
    samples: list[Tensor]


def start() -> str:
    """Returns the name of the GPU."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    warnings.filterwarnings("ignore", "Sparse")
    torch.set_default_device("cuda")
    return str(torch.cuda.get_device_name())


def finish() -> None:
    torch.cuda.empty_cache()


def mix(count: int, salt: int) -> Tensor:
    bits = (torch.arange(count) * 0x2C1B3C6D + salt * 0x297A2D39) & 0xFFFFFFFF
    return ((bits ^ bits >> 15) * 0x2C1B3C6D >> 8) & 0xFFFF


def noise(count: int, salt: int, scale: float = 1, shift: float = -0.5) -> Tensor:
    return (mix(count, salt).float() / 65536 + shift) * scale


def squares(n: int, kind: Any, scale: float = 1) -> list[Tensor]:
    return [noise(n * n, salt, scale).to(kind).view(n, n) for salt in (1, 2)]


def stride_for(count: int) -> int:
    return 101 if count > 1 << 16 else 1


def sample(result: Tensor) -> Tensor:
    return result.flatten()[:: stride_for(result.numel())].double().cpu()


def best_time(call: Callable[[], object]) -> float:
    """In milliseconds: the best of three rounds of ten calls."""
    for _ in range(3):
        call()
    times = []
    for _ in range(3):
        before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        before.record()
        for _ in range(10):
            call()
        after.record()
        after.synchronize()
        times.append(float(before.elapsed_time(after)) / 10)
    return min(times)


@functools.cache
def time_per_byte(n: int) -> float:
    """Of the bytes that a copy reads and those that it writes, together."""
    source = noise(8 * n * n, 9)
    target = torch.empty_like(source)
    return best_time(lambda: target.copy_(source)) / int(2 * source.nbytes)


def library(label: str, call: Callable[[], Tensor]) -> Peer:
    return Peer(label, best_time(call), [sample(call())])


def copying(n: int, size: int, *results: Tensor) -> Peer:
    return Peer("the copy rate", size * time_per_byte(n), list(map(sample, results)))


def linear_layer(n: int) -> Peer:
    x, weights = noise(n * n // 2, 1).view(2 * n, -1), noise(n * n // 4, 2).view(n, -1)
    bias = noise(n, 3)
    return library("cuBLAS", lambda: functional.linear(x, weights, bias))


def min_plus(n: int) -> Peer:
    a, b = squares(n, torch.float32)
    d = noise(n * n, 1, 1e4, 0).int().view(n, n)
    least = [
        torch.minimum(d.flatten()[at], (d[at // n] + d.T[at % n]).amin(1))
        for at in torch.arange(0, n * n, stride_for(n * n)).split(8192)
    ]
    # It takes two instructions where a product takes one.
    time = 2 * best_time(lambda: a @ b)
    return Peer("twice cuBLAS Sgemm", time, [torch.cat(least).double().cpu()])


def column_means(n: int) -> Peer:
    table = noise(8 * n * n, 1).double().view(-1, 256)
    return library("PyTorch", lambda: table.mean(0))


def layer_norm(n: int) -> Peer:
    x, gain = noise(8 * n * n, 1).view(-1, n), noise(n, 2)
    return library("PyTorch", lambda: functional.layer_norm(x, (n,), gain))


def heat_cube(n: int) -> Peer:
    side = n * 3 // 32
    old = noise(side**3, 1).double().view(side, side, side)
    around = sum(old.roll(step, axis) for step in (-1, 1) for axis in range(3))
    inside = (0.4 * old + 0.1 * around)[1:-1, 1:-1, 1:-1]
    return copying(n, 2 * old.nbytes, functional.pad(inside, (1,) * 6))


def cluster_sums(n: int) -> Peer:
    x, labels = noise(8 * n * n, 1), noise(8 * n * n, 2, 64, 0).int()
    sums = torch.stack([x[labels == label].double().sum() for label in range(64)])
    return copying(n, x.nbytes + labels.nbytes, sums, labels.bincount(minlength=64))


def loudest(n: int) -> Peer:
    return copying(n, 4 * 8 * n * n, torch.tensor(8 * n * n // 3))


def product_double(n: int) -> Peer:
    a, b = squares(n, torch.float64)
    return library("cuBLAS", lambda: a @ b.T)


def product_half(n: int) -> Peer:
    a, b = squares(n, torch.float16)
    return library("cuBLAS", lambda: torch.mm(a, b.T, out_dtype=torch.float32))


def product_bytes(n: int) -> Peer:
    a, b = squares(n, torch.int8, scale=200)
    return library("cuBLASLt", lambda: torch._int_mm(a, b.T))


def small_product(n: int) -> Peer:
    a, b = squares(n // 2, torch.float32)
    return library("cuBLAS", lambda: a @ b)


def batched_product(n: int) -> Peer:
    a, b = (noise(n * n // 256 * 1024, salt).view(-1, 32, 32) for salt in (1, 2))
    return library("cuBLAS", lambda: a @ b)


def conv_layer(n: int) -> Peer:
    images = noise((n + 64) // 128 * 64 * 56 * 56, 1).view(-1, 64, 56, 56)
    weights = noise(64 * 64 * 9, 2).view(64, 64, 3, 3)
    return library(
        "cuDNN", lambda: functional.conv2d(images, weights, padding=1).relu_()
    )


def attention(n: int) -> Peer:
    q, k, v = (noise(48 * n // 4 * 64, salt).view(1, 48, -1, 64) for salt in (1, 2, 3))
    attend = functional.scaled_dot_product_attention
    return library("PyTorch SDPA", lambda: attend(q, k, v, is_causal=True))


def drift(n: int) -> Peer:
    particles = torch.tensor([3, 4.5, 3.55, 4, 5, 1.1, 0.5]).repeat(n * n)
    return copying(n, 2 * particles.nbytes, particles)


def to_grey(n: int) -> Peer:
    red, green, blue = noise(3 * 8 * n * n, 1, 256, 0).int().view(-1, 3).T
    return copying(n, 4 * 8 * n * n, (77 * red + 150 * green + 29 * blue) >> 8)


def nearest_centre(n: int) -> Peer:
    points, centres = noise(4 * n * n, 1).view(-1, 32), noise(64 * 32, 2).view(64, 32)

    def call() -> Tensor:
        lengths = (centres * centres).sum(1)
        return torch.addmm(lengths, points, centres.T, alpha=-2).argmin(1)

    return library("cuBLAS and argmin", call)


def transposed_times(n: int) -> Peer:
    a, x = noise(4 * n * n, 1).view(2 * n, -1), noise(2 * n, 2)
    return library("cuBLAS", lambda: x @ a)


def row_totals(n: int) -> Peer:
    a = noise(8 * n * n, 1).view(-1, n)
    return library("PyTorch", lambda: a.cumsum(1))


def skewed_rows(n: int) -> Peer:
    rows = n * n // 8
    first = functional.pad((4 + rows // torch.arange(1, rows + 1)).cumsum(0), (1, 0))
    count = int(first[-1])
    column = (mix(count, 1) << 8 ^ mix(count, 2)) % rows
    matrix = torch.sparse_csr_tensor(
        first.int(), column.int(), torch.ones(count), (rows, rows)
    )
    x = noise(rows, 3)
    return library("cuSPARSE", lambda: matrix @ x)


def nested_rows(n: int) -> Peer:
    row = noise(n, 1)
    new = functional.pad(0.25 * (2 * row[1:-1] + row[:-2] + row[2:]), (1, 1))
    return copying(n, 8 * n * n, new, new)


def gram(n: int) -> Peer:
    a, _ = squares(n, torch.float64)
    time = best_time(lambda: a @ a.T) / 2
    return Peer("half of cuBLAS Dgemm", time, [sample((a @ a.T).tril())])


# Each takes the side.
PEERS: dict[str, Callable[[int], Peer]] = {
    "linearLayer": linear_layer,
    "minPlus": min_plus,
    "columnMeans": column_means,
    "layerNorm": layer_norm,
    "heat3d": heat_cube,
    "laplaceOuter": heat_cube,
    "clusterSums": cluster_sums,
    "loudest": loudest,
    "productDouble": product_double,
    "productHalf": product_half,
    "productBytes": product_bytes,
    "productByRows": small_product,
    "productOuter": small_product,
    "batchedProduct": batched_product,
    "convLayer": conv_layer,
    "attention": attention,
    "drift": drift,
    "toGrey": to_grey,
    "nearestCentre": nearest_centre,
    "transposedTimes": transposed_times,
    "rowTotals": row_totals,
    "skewedRows": skewed_rows,
    "nestedRows": nested_rows,
    "gram": gram,
}
