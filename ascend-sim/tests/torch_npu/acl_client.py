"""A small program on CANN's C functions, which starts much faster than PyTorch."""

import ctypes
import sys
from ctypes import byref, c_size_t, c_void_p

acl = ctypes.CDLL("libascendcl.so")
SIZE = c_size_t(64)


def made(function: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    assert acl[function](byref(handle), *arguments) == 0
    return handle


def main(mode: str) -> None:
    assert acl.aclInit(None) == 0 and acl.aclrtSetDevice(0) == 0
    memory = made("aclrtMalloc", SIZE, 0)
    first, second = made("aclrtCreateStream"), made("aclrtCreateStream")
    acl.aclrtMemsetAsync(memory, SIZE, 1, SIZE, first)
    if mode != "race":
        event = made("aclrtCreateEvent")
        acl.aclrtRecordEvent(event, first)
        acl.aclrtStreamWaitEvent(second, event)
    acl.aclrtMemsetAsync(memory, SIZE, 2, SIZE, second)
    print(acl.aclrtSynchronizeDevice())
    if mode == "missing":
        acl.aclopCompileAndExecute(b"Odd\x1b[2J", *[None] * 11)
        acl.aclmdlInitDump()
    acl.aclFinalize()


if __name__ == "__main__":
    main(sys.argv[1])
