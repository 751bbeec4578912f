#include "gui-bridge/query/table.h"

#include <stdarg.h>
#include <stdio.h>

void table_init(struct table *table, const struct table_column *columns)
{
	*table = (struct table){ .columns = columns };
	while (table_column_exists(&columns[table->column_count]))
		table->column_count++;
}

void table_deinit(struct table *table)
{
	vector_deinit(&table->cells);
	findings_deinit(&table->findings);
	arena_deinit(&table->text);
}

void table_add_row(struct table *table, const struct cell *cells)
{
	if (!vector_reserve(&table->cells, table->cells.count + table->column_count)) {
		table->failed = true;
		return;
	}
	memcpy(&table->cells.items[table->cells.count], cells,
	       table->column_count * sizeof(*cells));
	table->cells.count += table->column_count;
}

static struct cell copy_text(struct table *table, struct bytes text)
{
	const char *copy = arena_copy(&table->text, text);
	table->failed |= !copy;
	return copy ? cell_bytes(bytes_make(copy, text.size)) : cell_none();
}

struct cell table_copy_text(struct table *table, const struct buffer *text)
{
	table->failed |= text->failed;
	return copy_text(table, buffer_bytes(text));
}

struct cell table_format_text(struct table *table, const char *format, ...)
{
	char text[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return copy_text(table, bytes_from_string(text));
}

const struct table_column *table_find_column(const struct table_column *columns, const char *name)
{
	for (; table_column_exists(columns); columns++) {
		if (columns->name && !strcmp(columns->name, name))
			return columns;
	}
	return NULL;
}

struct sort_key {
	struct cell cell;
	size_t row;
};

static int compare_cells(const struct cell *a, const struct cell *b)
{
	if (a->kind != b->kind)
		return COMPARE(a->kind, b->kind);
	if (a->kind != CELL_TEXT)
		return COMPARE(a->number, b->number);
	int order = memcmp(a->text, b->text, MIN(a->size, b->size));
	return order ? order : COMPARE(a->size, b->size);
}

static int compare_upwards(const void *left, const void *right)
{
	const struct sort_key *a = left, *b = right;
	int order = compare_cells(&a->cell, &b->cell);
	return order ? order : COMPARE(a->row, b->row);
}

static int compare_downwards(const void *left, const void *right)
{
	const struct sort_key *a = left, *b = right;
	int order = compare_cells(&b->cell, &a->cell);
	return order ? order : COMPARE(a->row, b->row);
}

void table_sort(struct table *table, const struct table_column *column)
{
	AUTO(vector_deinit) VECTOR(struct sort_key) keys = { 0 };
	AUTO(table_deinit) struct table sorted;
	table_init(&sorted, table->columns);
	if (!vector_resize(&keys, table_row_count(table)) ||
	    !vector_reserve(&sorted.cells, table->cells.count)) {
		table->failed = true;
		return;
	}
	for (size_t row = 0; row < keys.count; row++)
		keys.items[row] =
			(struct sort_key){ table_row(table, row)[column - table->columns], row };
	bool is_amount = column->type == TABLE_AMOUNT || column->type == TABLE_SAMPLES;
	vector_sort(&keys, is_amount ? compare_downwards : compare_upwards);
	vector_for_each(key, &keys)
		table_add_row(&sorted, table_row(table, key->row));

	vector_deinit(&table->cells);
	table->cells = sorted.cells;
	sorted.cells.items = NULL;
}

void table_cut(struct table *table, size_t count)
{
	if (count >= table_row_count(table))
		return;
	table->rows_left_out += table_row_count(table) - count;
	table->cells.count = count * table->column_count;
}
