#include "gui-bridge/symbols/dwarf/range_index.h"

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->value, b->value);
}

static bool is_sorted(const range_list *ranges)
{
	for (size_t i = 1; i < ranges->count; i++)
		if (ranges->items[i - 1].start >= ranges->items[i].start)
			return false;
	return true;
}

void range_index_finish(range_list *ranges)
{
	if (!is_sorted(ranges))
		vector_sort(ranges, compare_ranges);
	size_t kept = 0;
	uint64_t covered = 0;
	vector_for_each(range, ranges) {
		range->start = MAX(range->start, covered);
		if (range->start < range->end) {
			covered = range->end;
			ranges->items[kept++] = *range;
		}
	}
	ranges->count = kept;
}

const struct range *range_index_find(const range_list *ranges, uint64_t address)
{
	for (size_t low = 0, high = ranges->count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct range *range = &ranges->items[middle];
		if (address < range->start)
			high = middle;
		else if (address >= range->end)
			low = middle + 1;
		else
			return range;
	}
	return NULL;
}
