/* Forced into panfrost's unmodified sources: sends register access and board set-up to the model.
 */
#ifndef REDIRECT_H
#define REDIRECT_H

#include <linux/io-pgtable.h>
#include <linux/io.h>
#include <linux/iopoll.h>
#include <linux/nvmem-consumer.h>
#include <linux/of.h>
#include <linux/of_device.h>
#include <linux/platform_device.h>
#include <linux/pm_opp.h>

#include "model.h"

#define MODEL_BASE 0x100000UL /* never dereferenced */

#undef readl
#undef readl_relaxed
#undef writel
#define readl(address) model_read((unsigned long)(address)-MODEL_BASE)
#define readl_relaxed readl
#define writel(value, address) model_write((unsigned long)(address)-MODEL_BASE, value)
#define devm_platform_ioremap_resource(device, index) ((void __iomem *)MODEL_BASE)
#define devm_ioremap_resource(device, resource) ((void)(resource), (void __iomem *)MODEL_BASE)

/* All zeroes: a board with no regulators, power domains or quirks. */
static const u64 model_board[32];
#define of_device_get_match_data(device) ((const void *)model_board)
#define nvmem_cell_read_variable_le_u32(device, name, value) (*(value) = 0, -ENOENT)
#define devm_pm_opp_set_regulators(device, names) 0
#define dev_pm_opp_set_regulators(device, names, count) ERR_PTR(-ENODEV)

static inline void model_remove_operating_points(void *device)
{
	dev_pm_opp_remove_all_dynamic(device);
}

/* Two operating points, so that the kernel's own devfreq governor has something to choose. */
static inline int model_add_operating_points(struct device *device)
{
	return dev_pm_opp_add(device, 200000000, 0)	    ?:
		       dev_pm_opp_add(device, 800000000, 0) ?:
		       devm_add_action_or_reset(device, model_remove_operating_points, device);
}
#define devm_pm_opp_of_add_table model_add_operating_points
#define dev_pm_opp_of_add_table model_add_operating_points

/* x86 kernels lack Mali's page-table format, so the module carries it. */
#ifndef CONFIG_IOMMU_IO_PGTABLE_LPAE
static inline struct io_pgtable_ops *
model_alloc_page_table(enum io_pgtable_fmt format, struct io_pgtable_cfg *config, void *cookie)
{
	struct io_pgtable *table = io_pgtable_arm_mali_lpae_init_fns.alloc(config, cookie);

	if (!table)
		return NULL;
	table->fmt = format;
	table->cookie = cookie;
	table->cfg = *config;
	return &table->ops;
}
#define alloc_io_pgtable_ops model_alloc_page_table
#define free_io_pgtable_ops(ops) \
	io_pgtable_arm_mali_lpae_init_fns.free(io_pgtable_ops_to_pgtable(ops))
#endif

#endif
