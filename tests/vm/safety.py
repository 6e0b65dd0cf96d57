"""The guests that the tests of signals, switches and privileges share."""

import guests
import rig

OLDER = guests.declare(
    rig.Boot("6.1", ("switches",), True, (rig.BUILD / "adreno_workload",))
)
NEWER = guests.declare(
    rig.Boot(
        "6.12",
        ("switches_more", "privileges", "capabilities", "abrupt_ends"),
        True,
        ("setpriv", "script", "flock", "prlimit", rig.BUILD / "sched_workload"),
    )
)
