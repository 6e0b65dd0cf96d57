#include "source/loader.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/system.h"
#include "source/tracefs.h"

#define MOST_TRACEPOINTS 32

/* One try at one source. */
struct attempt {
	struct gs_loader *loader;
	const struct gs_loader_options *options;
	struct btf *kernel_btf; /* for `bpf` */
	/* The rest is for the family being loaded. */
	bool classic;
	const char *tracefs;
	/* By the family's tracepoints: negative if the kernel lacks it, else its tracefs id. */
	int ids[MOST_TRACEPOINTS];
};

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static bool btf_has(struct btf *kernel_btf, const char *module, const char *name, __u32 kind)
{
	bool found = btf__find_by_name_kind(kernel_btf, name, kind) > 0;
	char pattern[96];
	glob_t modules;

	if (found || !module)
		return found;
	snprintf(pattern, sizeof(pattern), "/sys/kernel/btf/*%s*", module);
	if (glob(pattern, 0, NULL, &modules))
		return false;
	for (size_t i = 0; !found && i < modules.gl_pathc; i++) {
		struct btf *module_btf = btf__parse_raw_split(modules.gl_pathv[i], kernel_btf);

		found = module_btf && btf__find_by_name_kind(module_btf, name, kind) > 0;
		btf__free(module_btf);
	}
	globfree(&modules);
	return found;
}

/* Crosses out the tracepoints whose types the kernel's BTF lacks. */
static void probe_btf(struct attempt *attempt, const struct gs_family *family)
{
	for (size_t i = 0; i < family->tracepoint_count; i++) {
		const struct gs_tracepoint *tracepoint = &family->tracepoints[i];
		char name[128];

		if (attempt->classic)
			snprintf(name, sizeof(name), "trace_event_raw_%s",
				 tracepoint->event_class ?: tracepoint->name);
		else
			snprintf(name, sizeof(name), "btf_trace_%s", tracepoint->name);
		if (!btf_has(attempt->kernel_btf, tracepoint->module, name,
			     attempt->classic ? BTF_KIND_STRUCT : BTF_KIND_TYPEDEF))
			attempt->ids[i] = -1;
	}
}

/* Gives a file that holds BTF for the family's trace records, or -1. */
static int probe_tracefs(struct attempt *attempt, const struct gs_family *family)
{
	struct btf *btf = gs_allocated(btf__new_empty());
	int file = memfd_create("formats.btf", MFD_CLOEXEC);
	const void *bytes;
	__u32 size;

	for (size_t i = 0; i < family->tracepoint_count; i++)
		attempt->ids[i] =
			gs_tracefs_add_type(btf, attempt->tracefs, &family->tracepoints[i]);
	bytes = btf__raw_data(btf, &size);
	if (file >= 0 && (!bytes || write(file, bytes, size) != (ssize_t)size)) {
		close(file);
		file = -1;
	}
	btf__free(btf);
	return file;
}

/* The index of the program's tracepoint, or -1 if the program is the other source's. */
static int tracepoint_of(const struct attempt *attempt, const struct gs_family *family,
			 const struct bpf_program *program)
{
	const char *name = strrchr(bpf_program__section_name(program), '/') + 1;
	const bool is_classic = bpf_program__type(program) == BPF_PROG_TYPE_TRACEPOINT;

	for (size_t i = 0; is_classic == attempt->classic && i < family->tracepoint_count; i++)
		if (!strcmp(family->tracepoints[i].name, name))
			return (int)i;
	return -1;
}

/* Each event that has programs needs one of them to find its tracepoint. */
static int choose_programs(const struct attempt *attempt, const struct gs_family *family,
			   struct bpf_object *object, struct gs_error *error)
{
	uint32_t wanted = 0, found = 0;
	struct bpf_program *program;
	char missing[512] = "";

	bpf_object__for_each_program(program, object) {
		const int index = tracepoint_of(attempt, family, program);
		const bool usable = index >= 0 && attempt->ids[index] >= 0;

		bpf_program__set_autoload(program, usable);
		wanted |= index >= 0 ? 1U << family->tracepoints[index].event : 0;
		found |= usable ? 1U << family->tracepoints[index].event : 0;
	}
	wanted &= ~family->optional_events;
	if (!(wanted & ~found))
		return 0;
	for (size_t i = 0; i < family->tracepoint_count; i++)
		if (wanted & ~found & 1U << family->tracepoints[i].event)
			gs_append(missing, sizeof(missing), " %s", family->tracepoints[i].name);
	return gs_fail(error, "%s has none of these tracepoints of %s:%s. %s",
		       attempt->kernel_btf ? "the kernel's BTF" : attempt->tracefs, family->name,
		       missing,
		       attempt->kernel_btf ? "Use --source bpf-tracefs" :
					     "Some custom kernels compile them out: use the stock "
					     "kernel, or one built with CONFIG_FTRACE");
}

static int share_maps(const struct attempt *attempt, struct bpf_object *object)
{
	static const char *const shared[] = { "gs_ring", "gs_contexts", "gs_stats", "gs_control" };
	const struct gs_loader *loader = attempt->loader;
	int result = bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "gs_ring"),
					      attempt->options->ring_bytes);

	for (size_t i = 0; !result && loader->skeletons.count && i < GS_COUNT_OF(shared); i++)
		result = bpf_map__reuse_fd(bpf_object__find_map_by_name(object, shared[i]),
					   bpf_object__find_map_fd_by_name(
						   loader->skeletons.items[0]->object, shared[i]));
	return result;
}

static struct bpf_link *attach_classic(const struct bpf_program *program, int id)
{
	struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT,
					 .size = sizeof(event),
					 .config = (__u64)id };
	/* The program runs on every CPU, whichever one the event is opened on. */
	const int file = (int)syscall(SYS_perf_event_open, &event, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
	struct bpf_link *link = file < 0 ? NULL : bpf_program__attach_perf_event(program, file);

	if (!link && file >= 0)
		close(file);
	return link;
}

static int attach_programs(const struct attempt *attempt, const struct gs_family *family,
			   struct bpf_object *object)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object) {
		const int index = tracepoint_of(attempt, family, program);
		struct bpf_link *link;

		if (index < 0 || !bpf_program__autoload(program))
			continue;
		link = attempt->classic ? attach_classic(program, attempt->ids[index]) :
					  bpf_program__attach(program);
		if (!link)
			return -1;
		GS_PUSH(&attempt->loader->links, link);
	}
	return 0;
}

static int fail_refused(const struct gs_family *family, struct gs_error *error)
{
	return gs_fail(error, "the kernel would not take the BPF programs for %s: %s. %s",
		       family->name, strerror(errno),
		       errno == EPERM ? "Look in dmesg for kernel lockdown or an SELinux denial" :
					"They need Linux 5.8 or later with CONFIG_BPF_SYSCALL and "
					"CONFIG_BPF_EVENTS; -v shows the details");
}

static int load_family(struct attempt *attempt, const struct gs_family *family,
		       struct gs_error *error)
{
	LIBBPF_OPTS(bpf_object_open_opts, open_options);
	struct gs_bpf_skeleton *skeleton;
	char formats_path[32];
	int formats = -1, result;

	memset(attempt->ids, 0, sizeof(attempt->ids));
	attempt->classic = !attempt->kernel_btf || family->classic_only;
	if (attempt->classic) {
		attempt->tracefs = gs_tracefs_find(error);
		if (!attempt->tracefs)
			return -1;
		formats = probe_tracefs(attempt, family);
		if (formats < 0)
			return gs_fail(error, "cannot store the tracepoints' formats: %s",
				       strerror(errno));
	}
	snprintf(formats_path, sizeof(formats_path), "/proc/self/fd/%d", formats);
	if (attempt->kernel_btf)
		probe_btf(attempt, family);
	else
		open_options.btf_custom_path = formats_path;
	skeleton = family->open_skeleton(&open_options);
	result = skeleton ? choose_programs(attempt, family, skeleton->object, error) :
			    fail_refused(family, error);
	if (!result &&
	    (share_maps(attempt, skeleton->object) || bpf_object__load(skeleton->object) ||
	     attach_programs(attempt, family, skeleton->object)))
		result = fail_refused(family, error);
	if (!result)
		GS_PUSH(&attempt->loader->skeletons, skeleton);
	else if (skeleton)
		skeleton->destroy(skeleton);
	if (formats >= 0)
		close(formats);
	return result;
}

static void *map_value(const struct bpf_object *object, const char *name)
{
	void *value = mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			   bpf_object__find_map_fd_by_name(object, name), 0);

	return value == MAP_FAILED ? NULL : value;
}

static int open_shared_maps(const struct attempt *attempt, struct gs_error *error)
{
	struct gs_loader *loader = attempt->loader;
	const struct bpf_object *object = loader->skeletons.items[0]->object;
	uint64_t salt;

	loader->ring_fd = bpf_object__find_map_fd_by_name(object, "gs_ring");
	loader->contexts_fd = bpf_object__find_map_fd_by_name(object, "gs_contexts");
	loader->stats = map_value(object, "gs_stats");
	loader->control = map_value(object, "gs_control");
	if (!loader->stats || !loader->control)
		return gs_fail(error, "cannot map gs_stats: %s", strerror(errno));
	/* Just after boot there may be no randomness yet, and that is no reason to wait. */
	if (getrandom(&salt, sizeof(salt), GRND_NONBLOCK) != sizeof(salt))
		salt = gs_now_ns() * UINT64_C(0x9e3779b97f4a7c15);
	loader->control->handle_salt = salt;
	loader->control->wake_at_bytes = attempt->options->ring_bytes / 2;
	return 0;
}

static int try_source(struct attempt *attempt, const struct gs_session *session,
		      struct gs_error *error)
{
	uint32_t families = 0;

	for (size_t i = 0; i < session->device_count; i++) {
		const struct gs_driver *driver = gs_driver_named(session->devices[i].driver);

		if (attempt->kernel_btf && driver->btf_type &&
		    !btf_has(attempt->kernel_btf, driver->btf_module, driver->btf_type,
			     BTF_KIND_STRUCT))
			return gs_fail(error, "the %s driver has no BTF: use --source bpf-tracefs",
				       driver->name);
		families |= driver->families;
	}
	for (size_t i = 0; i < GS_FAMILIES; i++)
		if (families & 1U << i && load_family(attempt, gs_families[i], error) &&
		    !gs_families[i]->optional)
			return -1;
	return open_shared_maps(attempt, error);
}

static int try_btf(struct attempt attempt, const struct gs_session *session, struct gs_error *error)
{
	int result;

	/* Not btf__load_vmlinux_btf(): a vmlinux file on disk is no use to a BTF tracepoint. */
	attempt.kernel_btf = btf__parse_raw("/sys/kernel/btf/vmlinux");
	if (!attempt.kernel_btf)
		return gs_fail(error, "this kernel has no BTF (/sys/kernel/btf/vmlinux): use "
				      "--source bpf-tracefs");
	attempt.loader->source_name = "bpf";
	result = try_source(&attempt, session, error);
	btf__free(attempt.kernel_btf);
	return result;
}

static int try_tracefs(struct attempt attempt, const struct gs_session *session,
		       struct gs_error *error)
{
	attempt.loader->source_name = "bpf-tracefs";
	return try_source(&attempt, session, error);
}

int gs_loader_attach(struct gs_loader *loader, const struct gs_session *session,
		     const struct gs_loader_options *options, struct gs_error *error)
{
	const struct attempt attempt = { .loader = loader, .options = options };
	int result = -1;

	libbpf_set_print(options->verbose ? print_libbpf : NULL);
	if (options->source != GS_SOURCE_BPF_TRACEFS)
		result = try_btf(attempt, session, error);
	if (result && options->source != GS_SOURCE_BPF) {
		if (options->verbose && options->source == GS_SOURCE_BEST)
			fprintf(stderr, "gpusnoop: trying bpf-tracefs, as %s\n", error->text);
		gs_loader_close(loader);
		result = try_tracefs(attempt, session, error);
	}
	if (result && geteuid())
		return gs_fail(error,
			       "tracing needs root: run gpusnoop with sudo (on Android, with su)");
	return result;
}

void gs_loader_close(struct gs_loader *loader)
{
	GS_FOR_EACH(link, &loader->links)
		bpf_link__destroy(*link);
	GS_FOR_EACH(skeleton, &loader->skeletons)
		(*skeleton)->destroy(*skeleton);
	if (loader->stats)
		munmap((void *)loader->stats, (size_t)getpagesize());
	if (loader->control)
		munmap((void *)loader->control, (size_t)getpagesize());
	free(loader->links.items);
	free(loader->skeletons.items);
	*loader = (struct gs_loader){ 0 };
}
