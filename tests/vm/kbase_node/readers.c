/* The descriptor that either counter interface hands out. One thread at a time may use it. */
#include <linux/anon_inodes.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "standin.h"

/* The hardware enables four at a time, and older drivers pass on all four. */
static bool is_enabled(const u64 *mask, unsigned int value)
{
	if (kbase_node_release <= 44)
		return mask[value / 64] >> (value % 64 & ~3) & 0xf;
	return mask[value / 64] >> value % 64 & 1;
}

u64 reader_value(const struct reader *reader, const struct work *now, const struct block *block,
		 unsigned int value)
{
	const u64 *mask = reader->enabled[block->type];
	u64 fours = 1;

	if (value != 2)
		return is_enabled(mask, value) ?
			       counting_value(now, block, value) -
				       counting_value(&reader->seen, block, value) :
			       0;
	if (!block->listed || (kbase_node_release <= 44 && !is_enabled(mask, value)))
		return 0;
	/* The header repeats the hardware's enable mask, which has a bit for four values. */
	for (unsigned int i = 0; i < round_up(counting_values_per_block(), 64); i++)
		fours |= (u64)is_enabled(mask, i) << i / 4;
	return fours;
}

static long reader_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct reader *reader = file->private_data;

	return reader->ioctl(reader, command, (void __user *)argument);
}

/* Samples come only on request, so there is never one to wait for. */
static __poll_t reader_poll(struct file *file, struct poll_table_struct *table)
{
	const struct reader *reader = file->private_data;

	return reader->written != reader->fetched ? EPOLLIN | EPOLLRDNORM : 0;
}

static int reader_mmap(struct file *file, struct vm_area_struct *area)
{
	const struct reader *reader = file->private_data;

	/* Up to r30, the rest of the buffers' last page counts as out of bounds. */
	if (kbase_node_release <= 30 &&
	    area->vm_end - area->vm_start > reader->slots * reader->sample_bytes)
		return -EINVAL;
	return remap_vmalloc_range(area, reader->ring, area->vm_pgoff);
}

static void reader_free(struct reader *reader)
{
	vfree(reader->ring);
	kfree(reader);
}

static int reader_release(struct inode *inode, struct file *file)
{
	reader_free(file->private_data);
	return 0;
}

static const struct file_operations operations = { .owner = THIS_MODULE,
						   .unlocked_ioctl = reader_ioctl,
						   .poll = reader_poll,
						   .mmap = reader_mmap,
						   .release = reader_release };

struct reader *reader_create(void)
{
	struct reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL | __GFP_NOFAIL);

	reader->block_count = counting_blocks(reader->blocks);
	reader->seen = counting_dump();
	return reader;
}

int reader_open(struct reader *reader, const char *interface)
{
	int result = -ENOMEM;

	counting_note_reader(interface, reader->enabled);
	reader->ring = vmalloc_user(reader->slots * reader->sample_bytes);
	if (reader->ring)
		result = anon_inode_getfd(interface, &operations, reader, O_RDONLY | O_CLOEXEC);
	if (result < 0)
		reader_free(reader);
	return result;
}
