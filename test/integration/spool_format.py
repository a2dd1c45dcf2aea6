"""Version 1 of the record format, as docs/formats.md has it, with none of the product's code."""

import os
import struct

START, DLOPEN, STATIC, LINK, EXIT, WATCHED, DETAIL, CRASH, SAMPLES = range(1, 10)
TIME, PID, HOST, DIRECTORY, ARGUMENT, JOB_VARIABLE, VARIABLE = range(1, 8)
RUN_KEY, EXECUTABLE, SCRIPT, OBJECT, EXIT_STATUS, PROVENANCE = range(9, 15)
FLAGS, ELAPSED, UID, CORE_TIME, POINT = 8, 16, 21, 22, 23
FUNCTION, NAME, COUNT, TOTAL = 39, 96, 101, 102
PATH, BUILD_ID, STAMP_ID, EVIDENCE = range(32, 36)
SIGNAL, FRAME, PERIOD, PLACE = 27, 28, 29, 31
ARCHIVE, NEEDED, UNITS, VERSION = 67, 68, 70, 98

SECOND = 10**9
NOON = 1_700_049_600 * SECOND  # 2023-11-15 12:00 UTC


def murmur64a(data):
    multiplier, mask = 0xC6A4A7935BD1E995, 2**64 - 1
    value = len(data) * multiplier & mask
    whole = len(data) // 8 * 8
    for (word,) in struct.iter_unpack("<Q", data[:whole]):
        word = word * multiplier & mask
        value = (value ^ ((word ^ word >> 47) * multiplier & mask)) * multiplier & mask
    if data[whole:]:
        value = (value ^ int.from_bytes(data[whole:], "little")) * multiplier & mask
    value = (value ^ value >> 47) * multiplier & mask
    return value ^ value >> 47


def field(tag, value):
    if isinstance(value, int):
        value = value.to_bytes(8, "little")
    value = value.encode() if isinstance(value, str) else value
    return bytes([tag]) + len(value).to_bytes(3, "little") + value


def record(kind, *fields, version=1):
    body = b"".join(fields)
    body = struct.pack("<IHH", 16 + len(body), version, kind) + body
    return b"\xc5LCR" + struct.pack("<I", murmur64a(body) % 2**32) + body


def file(tag, path, stamp=b"", build_id=b"", more=b""):
    ids = [field(tag, id) for tag, id in [(STAMP_ID, stamp), (BUILD_ID, build_id)] if id]
    return field(tag, field(PATH, path) + b"".join(ids) + more)


def split(records):
    """The kind of each record, and the tags and values of its fields."""
    while records:
        size, _, kind = struct.unpack_from("<IHH", records, 8)
        body, records, fields = records[16:size], records[size:], []
        while body:
            end = 4 + int.from_bytes(body[1:4], "little")
            fields.append((body[0], body[4:end]))
            body = body[end:]
        yield kind, fields


def start(path="/apps/program", *fields, key=1, time=NOON, stamp=b"", host="node", **options):
    key_fields = field(RUN_KEY, key), field(TIME, time), field(HOST, host)
    return record(START, file(EXECUTABLE, path, stamp), *key_fields, *fields, **options)


def variables(**values):
    return b"".join(field(JOB_VARIABLE, f"{name}={value}") for name, value in values.items())


def objects(*paths):
    return b"".join(file(OBJECT, path) for path in paths)


def dlopen(path, key=1, time=NOON):
    return record(DLOPEN, field(RUN_KEY, key), field(TIME, time), file(OBJECT, path))


def watched(uid, seconds, cores=1, key=1, time=NOON):
    times = field(ELAPSED, seconds * SECOND), field(CORE_TIME, seconds * cores * SECOND)
    return record(WATCHED, field(RUN_KEY, key), field(TIME, time), field(UID, uid), *times)


def detail(library, name, calls, key=1, time=NOON):
    """Of a process that has counted the calls of one function, and reached a point as often."""
    counts = field(NAME, name) + field(COUNT, calls)
    function = field(FUNCTION, counts + field(TOTAL, calls) + field(FLAGS, 2))
    fields = field(OBJECT, field(PATH, library) + function), field(POINT, counts), field(FLAGS, 4)
    return record(DETAIL, field(RUN_KEY, key), field(TIME, time), *fields)


def crash(library, function, key=1, time=NOON):
    frame = field(FRAME, field(NAME, function) + field(PATH, library) + field(FLAGS, 1))
    return record(CRASH, field(RUN_KEY, key), field(TIME, time), field(SIGNAL, 11), frame)


def samples(uid, library, seconds, key=1, time=NOON):
    place = field(PLACE, file(OBJECT, library) + field(COUNT, seconds))
    fields = field(UID, uid), field(PERIOD, SECOND), field(ELAPSED, seconds * SECOND), place
    return record(SAMPLES, field(RUN_KEY, key), field(TIME, time), *fields)


def link(stamp, archive, time=NOON):
    provenance = field(PROVENANCE, file(ARCHIVE, archive))
    return record(LINK, file(EXECUTABLE, "/build/out", stamp), field(TIME, time), provenance)


def append(site, *records, uid=None):
    """Write as a user's process would; as another user's only for root."""
    path = site.spool / f"{uid or 0}-0.records"
    with open(path, "ab") as spool_file:
        spool_file.write(b"".join(records))
    if uid:
        os.chown(path, uid, -1)
    return path
