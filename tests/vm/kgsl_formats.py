"""Real devices' kgsl format files, and trace records packed as those files say."""

import re

from support import REFERENCE_DATA

RECORD_BYTES, COMMON_BYTES = 128, 8
# One batch. Each value would show a read of the wrong place or width; other bytes are 0xee.
BATCH = {"id": 0x01020304, "timestamp": 0x81828384, "rb_id": 4, "prio": 3, "flags": 0x100}
TICKS = 0x00ABCDEF_FFFFFF00
EVENTS = {
    "kgsl_context_create": {**BATCH, "priority": 3, "type": 2},
    "adreno_cmdbatch_queued": BATCH,
    "adreno_cmdbatch_sync": {**BATCH, "ticks": TICKS},
    "adreno_cmdbatch_submitted": {**BATCH, "ticks": TICKS},
    "adreno_cmdbatch_fault": {**BATCH, "timestamp": 7},
    "adreno_cmdbatch_retired": {
        **BATCH,
        "inflight": 1,
        "recovery": 0,
        "start": TICKS + 192,
        "retire": TICKS + 192 + 19200,
        "active": 9600,
    },
    "kgsl_pwrlevel": {"freq": 300_000_000},
    "adreno_drawctxt_invalidate": BATCH,
    "kgsl_context_detach": BATCH,
    "kgsl_context_destroy": BATCH,
}


def devices():
    return sorted(folder.parents[1] for folder in REFERENCE_DATA.glob("formats/*/events/kgsl"))


def fields(text):
    """By name: type, offset, size and signedness."""
    found = re.findall(
        r"field:(.*) (\w+)(?:\[\d+\])?;\s*offset:(\d+);\s*size:(\d+);\s*signed:(\d)", text
    )
    return {
        name: (kind, int(offset), int(size), int(signed))
        for kind, name, offset, size, signed in found
    }


def pack(layout, values):
    record = bytearray(b"\xee" * RECORD_BYTES)
    for name, (_, offset, size, _) in layout.items():
        if name in values:
            record[offset : offset + size] = values[name].to_bytes(size, "little")
    return record[COMMON_BYTES:]


def add_devices(extra):
    """For scenarios/adreno_formats.sh."""
    for device in devices():
        target = extra / "formats" / device.name
        (target / "records").mkdir(parents=True)
        for number, (event, values) in enumerate(EVENTS.items()):
            source = device / "events/kgsl" / event / "format"
            if source.exists():
                folder = target / "events/kgsl" / event
                folder.mkdir(parents=True)
                (folder / "format").write_text(source.read_text())
                (folder / "blank").write_text(str(number))
                (target / "records" / str(number)).write_bytes(
                    bytes([number]) + pack(fields(source.read_text()), values)
                )
