// The DCMI prototypes that this project uses. After a change, run `cargo xtask codegen`, and
// `cargo xtask abi --include DIR` on Huawei's headers.
extern "C" {

#define MAX_CARD_NUM 64

#define DCMI_ERR_CODE_INVALID_PARAMETER (-8001)
#define DCMI_ERR_CODE_OPER_NOT_PERMITTED (-8002)
#define DCMI_ERR_CODE_INNER_ERR (-8005)
#define DCMI_ERR_CODE_TIME_OUT (-8006)
#define DCMI_ERR_CODE_INVALID_DEVICE_ID (-8007)
#define DCMI_ERR_CODE_DEVICE_NOT_EXIST (-8008)
#define DCMI_ERR_CODE_IOCTL_FAIL (-8009)
#define DCMI_ERR_CODE_NOT_REDAY (-8012)
#define DCMI_ERR_CODE_NOT_SUPPORT_IN_CONTAINER (-8013)
#define DCMI_ERR_CODE_RESOURCE_OCCUPIED (-8020)
#define DCMI_ERR_CODE_NOT_SUPPORT (-8255)

// The values after these differ between versions of the driver.
enum {
    DCMI_TOPO_TYPE_SELF,
    DCMI_TOPO_TYPE_SYS,
    DCMI_TOPO_TYPE_PHB,
    DCMI_TOPO_TYPE_HCCS,
    DCMI_TOPO_TYPE_PXB,
    DCMI_TOPO_TYPE_PIX,
    DCMI_TOPO_TYPE_SIO,
    DCMI_TOPO_TYPE_HCCS_SW,
};

struct dcmi_chip_info {
    unsigned char chip_type[32];
    unsigned char chip_name[32];
    unsigned char chip_ver[32];
    unsigned int aicore_cnt;
};

struct dcmi_chip_info_v2 {
    unsigned char chip_type[32];
    unsigned char chip_name[32];
    unsigned char chip_ver[32];
    unsigned int aicore_cnt;
    unsigned char npu_name[32];
};

struct dcmi_pcie_info_all {
    unsigned int venderid;
    unsigned int subvenderid;
    unsigned int deviceid;
    unsigned int subdeviceid;
    int domain;
    unsigned int bdf_busid;
    unsigned int bdf_deviceid;
    unsigned int bdf_funcid;
    unsigned char reserve[32];
};

// The first generation names a device by its card and its place on the card. It refuses Ascend 950.
int dcmi_init(void);
int dcmi_get_card_list(int *card_num, int *card_list, int list_len);
int dcmi_get_device_num_in_card(int card_id, int *device_num);
int dcmi_get_device_logic_id(int *device_logic_id, int card_id, int device_id);
int dcmi_get_device_phyid_from_logicid(unsigned int logicid, unsigned int *phyid);
int dcmi_get_device_pcie_info_v2(int card_id, int device_id, struct dcmi_pcie_info_all *pcie_info);
int dcmi_get_device_chip_info(int card_id, int device_id, struct dcmi_chip_info *chip_info);
int dcmi_get_device_health(int card_id, int device_id, unsigned int *health);
int dcmi_get_topo_info_by_device_id(int card_id1, int device_id1, int card_id2, int device_id2, int *topo_type);

// The second names it by its logic id. It refuses everything but Ascend 950.
int dcmiv2_init(void);
int dcmiv2_get_device_list(int *device_list, int *device_cnt, int list_len);
int dcmiv2_get_chip_phy_id_by_dev_id(int dev_id, unsigned int *phyid);
int dcmiv2_get_device_pcie_info(int dev_id, struct dcmi_pcie_info_all *pcie_info);
int dcmiv2_get_device_chip_info(int dev_id, struct dcmi_chip_info_v2 *chip_info);
int dcmiv2_get_device_health(int dev_id, unsigned int *health);
int dcmiv2_get_topo_info_by_device_id(int dev_id1, int dev_id2, int *topo_type);
}
