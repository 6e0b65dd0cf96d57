/* The newer counter interface, kinstr_prfcnt, in its manual mode only. */
#include <linux/slab.h>

#include "standin.h"

#define COMMAND 0x4010bf00
#define GET_SAMPLE 0x8010bf01
#define PUT_SAMPLE 0x4010bf10

enum { START = 1, STOP = 2, SAMPLE_NOW = 3 };
enum { MODE_ITEM = 0x1000, ENABLE_ITEM = 0x1001 };
enum { SAMPLE_ITEM = 0x2000, CLOCK_ITEM = 0x2001, BLOCK_ITEM = 0x2002 };
enum { STATE_ON = 1, STATE_AVAILABLE = 4, STATE_PROTECTED = 32 };

#define SLOTS 32
#define ERROR_FLAG BIT(30)
#define MOST_REQUESTS 8

/* Of an enumeration or of a request. */
struct short_item {
	u64 type;
	u8 block_type, set;
	u16 pad, instances, values;
	u64 mask[2];
};

struct sample_item {
	u64 type;
	union {
		struct {
			u64 start_ns, end_ns, sequence, user_data, flags;
		};
		u32 clock_domains;
		struct {
			u8 block_type, index, set, pad;
			u32 state, values_offset;
		};
	};
};

struct list {
	u32 first, second;
	u64 items;
};

static size_t block_bytes(void)
{
	return round_up(counting_values_per_block(), 64) * sizeof(u64);
}

static bool is_listed(const struct reader *reader, const struct block *block)
{
	return block->listed &&
	       (reader->enabled[block->type][0] || reader->enabled[block->type][1]);
}

static size_t metadata_bytes(const struct reader *reader)
{
	size_t items = 3;

	for (unsigned int i = 0; i < reader->block_count; i++)
		items += is_listed(reader, &reader->blocks[i]);
	return items * sizeof(struct sample_item);
}

static u32 block_state(const struct reader *reader, const struct work *now)
{
	if (kbase_node_release < 46)
		return 0;
	return STATE_ON | STATE_AVAILABLE |
	       (now->protected_entries != reader->seen.protected_entries ? STATE_PROTECTED : 0);
}

static long take_sample(struct reader *reader, u64 user_data, unsigned int spare_slots)
{
	const size_t offset = reader->written % SLOTS * reader->sample_bytes;
	struct sample_item *item = (struct sample_item *)(reader->ring + offset);
	size_t values_offset = offset + metadata_bytes(reader);
	u8 listed[BLOCK_TYPES] = { 0 };
	enum fault fault;
	struct work now;

	if (reader->written - reader->returned + spare_slots >= SLOTS)
		return -EBUSY;
	now = counting_dump();
	fault = counting_take_fault();
	memset(item, 0, metadata_bytes(reader));
	*item++ =
		(struct sample_item){ SAMPLE_ITEM,
				      { { reader->seen.raw_ns, now.raw_ns, reader->written,
					  user_data, fault == FAULT_FLAGGED ? ERROR_FLAG : 0 } } };
	item->type = CLOCK_ITEM;
	item++->clock_domains = kbase_node_csf;
	for (unsigned int i = 0; i < reader->block_count; i++, values_offset += block_bytes()) {
		const struct block *block = &reader->blocks[i];
		u64 *values = (u64 *)(reader->ring + values_offset);

		if (!is_listed(reader, block))
			continue;
		item->type = BLOCK_ITEM;
		item->block_type = block->type;
		item->index = kbase_node_release < 42 ? block->index : listed[block->type]++;
		item->state = block_state(reader, &now);
		item++->values_offset = values_offset;
		for (unsigned int value = 0; value < counting_values_per_block(); value++)
			values[value] = reader_value(reader, &now, block, value);
	}
	reader->seen = now;
	reader->written++;
	reader->fail_fetch = fault == FAULT_UNFETCHED;
	return 0;
}

static long obey(struct reader *reader, u16 command, u64 user_data)
{
	if (command == START) {
		reader->seen = counting_dump();
		reader->started = true;
		return 0;
	}
	if (command == STOP)
		return xchg(&reader->started, false) ? take_sample(reader, user_data, 0) : 0;
	return command == SAMPLE_NOW && reader->started ? take_sample(reader, user_data, 1) :
							  -EINVAL;
}

static long kinstr_ioctl(struct reader *reader, unsigned int command, void __user *argument)
{
	const u64 oldest[2] = { reader->returned, reader->returned % SLOTS * reader->sample_bytes };
	u64 request[2];

	if (command == GET_SAMPLE) {
		if (reader->returned == reader->written)
			return -EINVAL;
		if (reader->fetched != reader->returned)
			return -EBUSY;
		if (xchg(&reader->fail_fetch, false) ||
		    copy_to_user(argument, oldest, sizeof(oldest)))
			return -EFAULT;
		reader->fetched++;
		return 0;
	}
	if (copy_from_user(request, argument, sizeof(request)))
		return -EFAULT;
	if (command == COMMAND)
		return obey(reader, (u16)request[0], request[1]);
	if (command != PUT_SAMPLE || reader->fetched == reader->returned ||
	    memcmp(request, oldest, sizeof(oldest)) != 0)
		return -EINVAL;
	reader->returned++;
	return 0;
}

long kinstr_enumerate(void __user *argument)
{
	/* Two kinds of request, each in version 0; the clock domains; the blocks; the end. */
	struct short_item items[4 + BLOCK_TYPES] = { { .type = 1, .instances = 1 },
						     { .type = 1, .block_type = 1, .instances = 1 },
						     { .type = 2, .block_type = kbase_node_csf } };
	const struct list sizes = { sizeof(*items), ARRAY_SIZE(items) };
	struct block blocks[MOST_BLOCKS];
	const unsigned int block_count = counting_blocks(blocks);
	struct list list;

	if (copy_from_user(&list, argument, sizeof(list)))
		return -EFAULT;
	if (!list.items)
		return copy_to_user(argument, &sizes, sizeof(sizes)) ? -EFAULT : 0;
	if (list.first != sizes.first || list.second != sizes.second)
		return -EINVAL;
	for (const struct block *block = blocks; block < blocks + block_count; block++) {
		struct short_item *item = &items[3 + block->type];

		item->block_type = block->type;
		item->instances += block->listed;
		item->values = counting_values_per_block();
		item->mask[0] = item->mask[1] = U64_MAX;
	}
	return copy_to_user(u64_to_user_ptr(list.items), items, sizeof(items)) ? -EFAULT : 0;
}

static bool take_requests(struct reader *reader, const struct short_item *items, size_t count)
{
	bool has_mode = false, has_enable = false;

	for (const struct short_item *item = items; item < items + count - 1; item++) {
		if (item->type == MODE_ITEM && !item->block_type) {
			has_mode = true;
		} else if (item->type == ENABLE_ITEM && item->block_type < BLOCK_TYPES &&
			   !item->set) {
			reader->enabled[item->block_type][0] |= item->mask[0];
			reader->enabled[item->block_type][1] |= item->mask[1];
			has_enable = true;
		} else {
			return false;
		}
	}
	return has_mode && has_enable && !items[count - 1].type;
}

long kinstr_setup(void __user *argument)
{
	struct short_item items[MOST_REQUESTS];
	struct reader *reader;
	struct list list;

	if (copy_from_user(&list, argument, sizeof(list)))
		return -EFAULT;
	if (list.first < 2 || list.first > MOST_REQUESTS || list.second != sizeof(*items))
		return -EINVAL;
	if (copy_from_user(items, u64_to_user_ptr(list.items), list.first * sizeof(*items)))
		return -EFAULT;
	reader = reader_create();
	reader->ioctl = kinstr_ioctl;
	reader->slots = SLOTS;
	if (!take_requests(reader, items, list.first)) {
		kfree(reader);
		return -EINVAL;
	}
	reader->sample_bytes = metadata_bytes(reader) + reader->block_count * block_bytes() +
			       kbase_node_csf * sizeof(u64);
	list.first = sizeof(struct sample_item);
	list.second = SLOTS * reader->sample_bytes;
	if (copy_to_user(argument, &list, sizeof(list))) {
		kfree(reader);
		return -EFAULT;
	}
	return reader_open(reader, "kinstr_prfcnt");
}
