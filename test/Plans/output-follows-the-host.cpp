// With no mode for its upload, what has come back is taken from the host again,
// and a field that no loop writes keeps its edit.
// RUN: %build && %t && %discrete %t

#include "Inputs/Checks.h"

namespace {
struct Account {
  int spent, label;
};
} // namespace

static void charge(std::vector<Account> &accounts) {
  [[tornado::parallel]] for (Account &account : accounts)
    account.spent += 5;
}

int main() {
  for (const DataTransferMode mode :
       {EveryExecution, FirstExecution, UnderDemand}) {
    std::vector<Account> accounts(1000);
    TaskGraph graph("g");
    graph.task("charge", charge, accounts).transferToHost(mode, accounts);
    ExecutionPlan plan(graph.snapshot());
    const ExecutionResult result = plan.execute();
    if (mode == UnderDemand)
      result.transferToHost(accounts);
    accounts[7] = {100, 42};
    plan.execute();
    accounts[8].label = 43;
    plan.execute().transferToHost(accounts);
    EXPECT(accounts[6].spent == 15 && accounts[7].spent == 110);
    EXPECT(accounts[7].label == 42 && accounts[8].label == 43);
  }
}
