"""Writes the wheel, for `cargo xtask wheel`: pack.py VERSION OUTPUT_FOLDER [CANN=HOME ...]."""

import base64
import hashlib
import json
import platform
import re
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
LIBRARY = "lib64/libascend_sim.so"
METADATA = """\
Metadata-Version: 2.4
Name: ascend-sim
Version: {version}
Summary: A CPU stand-in for Huawei Ascend's CANN, for testing torch_npu and C++ code without an NPU
License-Expression: MIT OR Apache-2.0
License-File: LICENSE-APACHE
License-File: LICENSE-MIT
Requires-Python: >=3.9
Description-Content-Type: text/markdown

"""


def home_files(version: str, home: Path) -> dict[str, bytes]:
    """The library, and a list of the folders and links around it."""
    paths = sorted(home.rglob("*"))
    layout = {
        "folders": [str(path.relative_to(home)) for path in paths if path.is_dir()],
        "links": [str(path.relative_to(home)) for path in paths if path.is_symlink()],
    }
    return {
        f"ascend_sim/cann/{version}/layout.json": json.dumps(layout).encode(),
        f"ascend_sim/cann/{version}/{LIBRARY}": (home / LIBRARY).read_bytes(),
    }


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
    return f"{name},sha256={digest.decode()},{len(data)}\n"


def main(version: str, output: str, *homes: str) -> None:
    files = {
        str(path.relative_to(HERE)): path.read_bytes()
        for path in sorted(HERE.glob("ascend_sim/*.py"))
    }
    for home in homes:
        cann, _, folder = home.partition("=")
        files |= home_files(cann, Path(folder))

    # The newest glibc that a library names is the oldest on which the wheel works.
    needs = (re.findall(rb"GLIBC_2\.(\d+)", data) for data in files.values())
    glibc = max(int(minor) for found in needs for minor in found)
    tag = f"py3-none-manylinux_2_{glibc}_{platform.machine()}"
    info = f"ascend_sim-{version}.dist-info"
    readme = (HERE / "README.md").read_text()
    for name, text in {
        "METADATA": METADATA.format(version=version) + readme,
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n",
        "entry_points.txt": "[console_scripts]\nascend-sim = ascend_sim.__main__:main\n",
        "licenses/LICENSE-APACHE": (HERE.parent / "LICENSE-APACHE").read_text(),
        "licenses/LICENSE-MIT": (HERE.parent / "LICENSE-MIT").read_text(),
    }.items():
        files[f"{info}/{name}"] = text.encode()
    record = "".join(record_line(*file) for file in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = Path(output) / f"ascend_sim-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    print(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
