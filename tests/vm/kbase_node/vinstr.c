/* The older counter interface, with dumps on request only. */
#include <linux/log2.h>

#include "standin.h"

#define GET_HWVER 0x8004be00
#define GET_BUFFER_SIZE 0x8004be01
#define DUMP 0x4004be10
#define GET_BUFFER 0x8010be20
#define PUT_BUFFER 0x4010be21

#define VALUES 64

struct buffer {
	u64 end_ns;
	u32 event, index;
};

static long dump(struct reader *reader)
{
	const unsigned int slot = reader->written % reader->slots;
	u32 *word = (u32 *)(reader->ring + slot * reader->sample_bytes);
	struct work now;

	if (reader->written - reader->returned == reader->slots)
		return -EBUSY;
	now = counting_dump();
	for (unsigned int i = 0; i < reader->block_count; i++)
		for (unsigned int value = 0; value < VALUES; value++)
			*word++ = min_t(u64, reader_value(reader, &now, &reader->blocks[i], value),
					U32_MAX);
	reader->seen = now;
	reader->end_ns[slot] = now.raw_ns;
	reader->written++;
	reader->fail_fetch = counting_take_fault() != NO_FAULT;
	return 0;
}

static long get_buffer(struct reader *reader, struct buffer __user *argument)
{
	const unsigned int slot = reader->fetched % reader->slots;
	const struct buffer buffer = { .end_ns = reader->end_ns[slot], .index = slot };

	if (reader->fetched == reader->written) {
		counting_note_misuse();
		return -EAGAIN;
	}
	if (reader->fetched != reader->returned)
		return -EBUSY;
	if (xchg(&reader->fail_fetch, false) || copy_to_user(argument, &buffer, sizeof(buffer)))
		return -EFAULT;
	reader->fetched++;
	return 0;
}

static long put_buffer(struct reader *reader, const struct buffer __user *argument)
{
	struct buffer buffer;

	if (copy_from_user(&buffer, argument, sizeof(buffer)))
		return -EFAULT;
	if (reader->fetched == reader->returned)
		return -EPERM;
	if (buffer.index != reader->returned % reader->slots)
		return -EINVAL;
	reader->returned++;
	return 0;
}

static long vinstr_ioctl(struct reader *reader, unsigned int command, void __user *argument)
{
	switch (command) {
	case GET_HWVER:
		return put_user(counting_has_old_layout() ? 4 : 5, (u32 __user *)argument);
	case GET_BUFFER_SIZE:
		return put_user((u32)reader->sample_bytes, (u32 __user *)argument);
	case DUMP:
		return dump(reader);
	case GET_BUFFER:
		return get_buffer(reader, argument);
	case PUT_BUFFER:
		return put_buffer(reader, argument);
	default:
		counting_note_misuse();
		return -EINVAL;
	}
}

long vinstr_setup(const void __user *argument)
{
	static const int mask_order[BLOCK_TYPES] = { FRONTEND, SHADER, TILER, MEMORY };
	struct reader *reader;
	u32 request[1 + BLOCK_TYPES];

	if (copy_from_user(request, argument, sizeof(request)))
		return -EFAULT;
	if (!is_power_of_2(request[0]) || request[0] > 32)
		return -EINVAL;
	reader = reader_create();
	reader->ioctl = vinstr_ioctl;
	reader->slots = request[0];
	reader->sample_bytes = sizeof(u32) * VALUES * reader->block_count;
	for (int i = 0; i < BLOCK_TYPES; i++)
		for (int value = 0; value < MOST_VALUES; value++)
			reader->enabled[mask_order[i]][value / 64] |=
				(u64)(request[1 + i] >> value / 4 & 1) << value % 64;
	return reader_open(reader, "vinstr");
}
