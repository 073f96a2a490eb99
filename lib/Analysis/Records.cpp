#include "tornado/Analysis/Records.h"

#include "tornado/Dialect/Elements.h"
#include "tornado/Dialect/Plan.h"

#include "llvm/ADT/BitVector.h"

#include <numeric>

using namespace mlir;

namespace tornado {

static constexpr std::int64_t maxRecordBytes = 64;

std::int64_t Records::begin() const {
  return std::ranges::min(fields, {}, &Field::offset).offset;
}

std::int64_t Records::end() const {
  std::int64_t last = INT64_MIN;
  for (const Field &field : fields)
    last = std::max(last, field.offset + field.access->width());
  return last;
}

std::int64_t Records::alignment(int points) const {
  return std::gcd(stride * points, std::int64_t{vectorBytes});
}

bool Records::suitsStaging() const {
  llvm::BitVector touched(end() - begin());
  bool isWritten = false;
  for (const Field &field : fields) {
    touched.set(field.offset - begin(),
                field.offset - begin() + field.access->width());
    isWritten |= isa<StoreOp>(field.access->op);
  }
  return isWritten && stride != vectorBytes && stride > 8 &&
         end() - begin() == stride && touched.all();
}

SmallVector<Records, 0> findRecords(const AccessAnalysis &analysis,
                                    unsigned x) {
  SmallVector<Records, 0> all;
  for (const Access &access : analysis.accesses) {
    if (access.op->getParentOp() != analysis.scope || access.update ||
        !access.linear || access.linear->mayWrap || !access.root() ||
        access.type.isInteger(1))
      continue;
    const std::int64_t stride =
                           access.linear->form.stride(x).constant().value_or(0),
                       offset = access.linear->form.base.constantTerm();
    if (stride < access.width() || stride > maxRecordBytes ||
        stride % access.width() || offset % access.width())
      continue;
    const LinearForm form = access.linear->form + -offset;
    Records *own = llvm::find_if(all, [&](const Records &one) {
      return one.buffer == access.buffer && one.form == form &&
             std::abs(one.fields[0].offset - offset) <= maxRecordBytes;
    });
    if (own == all.end())
      own = &all.emplace_back(Records{access.buffer, form, stride});
    own->fields.push_back({&access, offset});
  }
  llvm::erase_if(all, [&](const Records &one) {
    return analysis.writes(one.buffer) &&
           (one.end() - one.begin() > one.stride ||
            std::cmp_not_equal(
                one.fields.size(),
                llvm::count_if(accessesIn(analysis.scope), [&](Operation *op) {
                  return bufferOf(op) == one.buffer;
                })));
  });
  return all;
}

} // namespace tornado
