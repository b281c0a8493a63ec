// The DCMI prototypes that this project uses. After a change, run `cargo xtask codegen`, and
// `cargo xtask abi --include DIR` on Huawei's headers.
extern "C" {

int dcmi_init(void);
int dcmiv2_init(void);
}
