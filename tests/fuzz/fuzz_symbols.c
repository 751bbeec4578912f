/* An ELF file's symbols, PLT stubs and function bounds, which gatord -o reads for its addendum. */
#include "protocol/elf/elf_symbols.h"
#include "protocol/elf/function_bounds.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = fuzz_open(data, size);
	AUTO(elf_file_deinit) struct elf_file file = { 0 };
	AUTO(symbol_table_deinit) struct symbol_table table = { 0 };
	if (!fuzz_ok(elf_file_init(&file, fd)))
		return 0;
	error_destroy(elf_symbols_read(&file, &file, &table));
	function_bounds_read(&file, &table);
	vector_for_each(symbol, &table.symbols)
		fuzz_require(symbol_table_find(&table, symbol->address) == symbol);
	return 0;
}
