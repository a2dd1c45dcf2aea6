"""The frames that gdb finds, as the truth for ours."""

import re

GDB = ["gdb", "-q", "-batch", "-nx", "-iex", "set debuginfod enabled off"]
FRAME = re.compile(r"^#\d+ +(?:0x\w+ in )?(\S+) \(.*\) at (?:\S*/)?(\S+):(\d+)$", re.M)


def gdb_frames(output, file):
    """The function and line of each frame in one source file, the innermost first."""
    found = FRAME.findall(output)
    return [(name.split("::")[-1], int(line)) for name, source, line in found if source == file]


def our_frames(output, file):
    found = re.findall(rf"#\d+ +(\S.*) at {re.escape(file)}:(\d+) ", output)
    return [(name.split("(")[0].split("::")[-1], int(line)) for name, line in found]
