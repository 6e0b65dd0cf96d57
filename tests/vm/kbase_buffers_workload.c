/*
 * Saves what /dev/mali0 answers, in the files and by the steps with which the real driver's answers
 * were recorded. It shares no code with gpusnoop.
 *
 * kbase_buffers_workload vinstr | kbase_buffers_workload kinstr SETUP_REQUEST PARTIAL_SETUP_REQUEST
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define KINSTR_SLOTS 32

struct list {
	uint32_t first, second;
	uint64_t items;
};

static int must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return (int)result;
}

#define MUST(call) must(call, #call)

static void save(const char *path, const void *bytes, size_t size)
{
	const int file = MUST(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644));

	MUST(write(file, bytes, size));
	close(file);
}

static void count_round(int round)
{
	char order[16];

	save("/proc/kbase_counted", order,
	     (size_t)snprintf(order, sizeof(order), "round %d", round));
}

static void save_ring(const char *path, int reader, size_t ring_bytes, size_t wanted_bytes)
{
	const void *ring = mmap(NULL, ring_bytes, PROT_READ, MAP_PRIVATE, reader, 0);

	if (ring == MAP_FAILED)
		err(1, "mmap");
	save(path, ring, wanted_bytes);
}

static void save_kinstr_rounds(int node, const char *request_path, int first, int count,
			       const char *path)
{
	uint8_t request[512];
	const int length = MUST(read(MUST(open(request_path, O_RDONLY)), request, sizeof(request)));
	struct list setup = { (uint32_t)length / 32, 32, (uintptr_t)request };
	const int reader = MUST(ioctl(node, 0xc0108039, &setup));

	MUST(ioctl(reader, 0x4010bf00, (uint64_t[2]){ 1 }));
	for (int round = first; round < first + count; round++) {
		count_round(round);
		MUST(ioctl(reader, 0x4010bf00,
			   (uint64_t[2]){ 3, round < 3 ? 0xa0 + round : 0xb1 }));
	}
	save_ring(path, reader, setup.second, (size_t)setup.second / KINSTR_SLOTS * count);
}

static void save_kinstr(int node, char **requests)
{
	struct list list = { 0 };
	uint8_t items[1024];

	MUST(ioctl(node, 0xc0108038, &list));
	list.items = (uintptr_t)items;
	MUST(ioctl(node, 0xc0108038, &list));
	save("enum-info.bin", items, (size_t)list.first * list.second);
	save_kinstr_rounds(node, requests[0], 1, 2, "samples.bin");
	save_kinstr_rounds(node, requests[1], 3, 1, "samples-partial.bin");
}

static void save_vinstr(int node)
{
	const int reader = MUST(ioctl(node, 0x40148008, (uint32_t[]){ 4, ~0U, ~0U, ~0U, ~0U }));
	uint32_t dump_bytes;

	MUST(ioctl(reader, 0x8004be01, &dump_bytes));
	for (int round = 1; round <= 2; round++) {
		count_round(round);
		MUST(ioctl(reader, 0x4004be10, 0));
	}
	save_ring("samples.bin", reader, 4 * (size_t)dump_bytes, 2 * (size_t)dump_bytes);
}

int main(int count, char **arguments)
{
	const int node = MUST(open("/dev/mali0", O_RDWR));
	uint8_t properties[1024];
	uint16_t version[2] = { 0 };

	if (ioctl(node, 0xc0048000, version) < 0)
		MUST(ioctl(node, 0xc0048034, version));
	printf("version=%u.%u\n", version[0], version[1]);
	MUST(ioctl(node, 0x40048001, &(uint32_t){ 2 }));
	save("gpuprops.bin", properties,
	     (size_t)MUST(ioctl(node, 0x40108003,
				(uint64_t[]){ (uintptr_t)properties, sizeof(properties) })));
	if (count == 4 && !strcmp(arguments[1], "kinstr"))
		save_kinstr(node, arguments + 2);
	else
		save_vinstr(node);
	return 0;
}
