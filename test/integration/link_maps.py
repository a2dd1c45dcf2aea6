"""Which archives a linker's own -Map says are in its output."""

import os
import re

# bfd and gold: " .text 0xADDRESS 0xSIZE archive(member)", where the name may have its own line.
GNU_INPUT = re.compile(r" \S*\s+0x[0-9a-f]+\s+0x([0-9a-f]+) (.+)\((.+)\)$")
# lld and mold: "ADDRESS [ADDRESS] SIZE ALIGNMENT   archive(member):(.text)".
TABLE_ROW = re.compile(r"\s*(?:0x\w+|\w+\s+\w+)\s+(\w+)\s+\d+ ( *)(\S.*)$")
TABLE_INPUT = re.compile(r"(.+)\((.+)\):\(.*\)$")
NOT_CODE_OR_DATA = re.compile(r"\.(debug|comment|note|eh_frame|gnu\.|rustc|gcc_except|llvm)|/DISC")


def input_sections(text):
    """Yield the output section, size, archive and member of each input section from an archive."""
    output = ""
    _, heading, layout = text.partition("emory map\n")
    for line in (layout if heading else text).splitlines():
        if heading and line[:1].strip():
            output = line.split()[0]
        elif heading and (found := GNU_INPUT.match(line)):
            yield output, int(found[1], 16), found[2], found[3]
        elif not heading and (row := TABLE_ROW.match(line)):
            if not row[2]:
                output = row[3]
            elif found := TABLE_INPUT.match(row[3]):
                yield output, int(row[1], 16), found[1], found[2]


def mapped_members(path, is_collected):
    """The members of each archive, by its real path."""
    archives = {}
    for output, size, archive, member in input_sections(path.read_text(errors="replace")):
        if not is_collected or (size and not NOT_CODE_OR_DATA.match(output)):
            real = os.path.realpath(path.parent / archive)
            archives.setdefault(re.sub(r"/rustc\w{6}/", "/rustcXXXXXX/", real), set()).add(member)
    return archives
