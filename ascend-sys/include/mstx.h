// The mstx prototypes that this project uses. After a change, run `cargo xtask codegen`, and
// `cargo xtask abi --include DIR` on Huawei's headers.
#include "acl/acl_base.h"

extern "C" {

typedef uint64_t mstxRangeId;

mstxRangeId mstxRangeStartA(const char *message, aclrtStream stream);
void mstxRangeEnd(mstxRangeId id);

}
