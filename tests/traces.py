"""Writes small ftrace texts in the shapes that panfrost and the DRM scheduler produce."""


class Trace:
    """A job is (context, seqno), its finished fence. Times are in microseconds."""

    def __init__(self, old_names=False):
        self.old_names = old_names
        self.lines = []
        self.slots, self.hardware, self.ids, self.pointers = {}, {}, {}, {}

    def __bytes__(self):
        return "".join(self.lines).encode(errors="surrogateescape")

    def event(self, time_us, name, fields, task=("kworker/u8:1", 30, 30)):
        comm, tid, pid = task
        self.lines.append(
            f"{comm:>16}-{tid:<7} ({pid:>7}) [000] ..... {100 + time_us / 1e6:12.6f}: {name}: {fields}\n"
        )

    def fence(self, time_us, what, driver, timeline, fence, **task):
        self.event(
            time_us,
            f"dma_fence_{what}",
            f"driver={driver} timeline={timeline} context={fence[0]} seqno={fence[1]}",
            **task,
        )

    def job_fields(self, job, on_hardware):
        counts = f"job count:0, hw job count:{on_hardware}"
        if self.old_names:
            entity, fence = self.pointers[job]
            return f"entity={entity:016x}, id={self.ids[job]}, fence={fence:016x}, ring=pan_js, {counts}"
        ring = ("fragment", "vertex-tiler")[self.slots[job]]
        return f"dev=ff9a0000.gpu, fence={job[0]}:{job[1]}, ring={ring}, {counts}, client_id:3"

    def queue(self, time_us, job, slot=0, task=("app", 10, 10), pointers=None):
        self.slots[job] = slot
        self.ids[job] = list(self.slots.values()).count(slot)
        self.pointers[job] = pointers or (0xE000 + job[0], job[0] << 20 | job[1])
        for context in (job[0] - 1, job[0]):
            self.fence(time_us, "init", "drm_sched", "pan_js", (context, job[1]), task=task)
        self.event(
            time_us,
            "drm_sched_job" if self.old_names else "drm_sched_job_queue",
            self.job_fields(job, 0),
            task,
        )

    def depend(self, time_us, job, on):
        if self.old_names:
            self.event(
                time_us,
                "drm_sched_job_wait_dep",
                f"job ring=pan_js, id={self.ids[job]}, depends fence=00000000aa, context={on[0]}, seq={on[1]}",
            )
        else:
            self.event(
                time_us,
                "drm_sched_job_add_dep",
                f"fence={job[0]}:{job[1]} depends on fence={on[0]}:{on[1]}",
            )

    def run(self, time_us, job, on_hardware=1, reaches_hardware=True):
        self.event(
            time_us,
            "drm_run_job" if self.old_names else "drm_sched_job_run",
            self.job_fields(job, on_hardware),
        )
        if reaches_hardware:
            self.hardware[job] = (1 + self.slots[job], len(self.hardware) + 1)
            self.fence(
                time_us, "init", "panfrost", f"panfrost-js-{self.slots[job]}", self.hardware[job]
            )

    def done(self, time_us, job, signaled=True):
        if signaled:
            self.fence(
                time_us,
                "signaled",
                "panfrost",
                f"panfrost-js-{self.slots[job]}",
                self.hardware[job],
            )
        if self.old_names:
            self.event(
                time_us, "drm_sched_process_job", f"fence={self.pointers[job][1]:016x} signaled"
            )
        else:
            self.event(time_us, "drm_sched_job_done", f"fence={job[0]}:{job[1]} signaled")
        self.fence(time_us, "signaled", "drm_sched", "pan_js", job)

    def whole_job(self, time_us, job, length_us=100, **queueing):
        self.queue(time_us, job, **queueing)
        self.run(time_us + 10, job)
        self.done(time_us + 10 + length_us, job)


def microseconds(time_ns):
    return None if time_ns is None else (time_ns - 100 * 10**9) // 1000
