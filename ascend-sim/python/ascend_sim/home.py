"""A folder that looks like an install of CANN. A wheel cannot hold its links."""

import ctypes
import json
import os
from pathlib import Path

HOMES = Path(__file__).absolute().parent / "cann"
LIBRARY = "lib64/libascend_sim.so"


def lay_out(home: Path, version: str) -> dict[str, str]:
    """Makes the folder, and gives the variables that CANN's set_env.sh would set for it."""
    versions = sorted(path.name for path in HOMES.iterdir())
    wanted = "9" if version.split(".")[0] == "9" else version
    if wanted not in versions:
        raise ValueError(f"--cann is {version!r}; it must be {' or '.join(versions)}")
    layout = json.loads((HOMES / wanted / "layout.json").read_text())
    for folder in layout["folders"]:
        (home / folder).mkdir(parents=True)
    for link in (LIBRARY, *layout["links"]):
        (home / link).symlink_to(HOMES / wanted / LIBRARY)

    def first_in(variable: str) -> str:
        return ":".join(filter(None, [str(home / "lib64"), os.environ.get(variable)]))

    return {
        "ASCEND_HOME_PATH": str(home),
        "ASCEND_TOOLKIT_HOME": str(home),
        "ASCEND_AICPU_PATH": str(home),
        "ASCEND_OPP_PATH": str(home / "opp"),
        "LD_LIBRARY_PATH": first_in("LD_LIBRARY_PATH"),
        "LIBRARY_PATH": first_in("LIBRARY_PATH"),
    }


def check_machine(home: Path) -> None:
    """Lets the library judge the variables. With a bad one, torch_npu would see no device,
    and a test suite would skip its tests and pass."""
    library = ctypes.CDLL(str(home / LIBRARY))
    library.aclrtGetSocName.restype = ctypes.c_char_p
    library.aclGetRecentErrMsg.restype = ctypes.c_char_p
    if library.aclrtGetSocName() is None:
        message = library.aclGetRecentErrMsg().decode(errors="replace")
        raise ValueError(message.removeprefix("ascend-sim: aclrtGetSocName: "))
