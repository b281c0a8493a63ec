"""A CPU stand-in for Huawei Ascend's CANN. See `ascend-sim run --help`."""
