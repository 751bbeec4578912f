/* The formula of a derived counter. */
#include <math.h>

#include "protocol/counters/formula.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = bytes_to_string(bytes_make(data, size));
	AUTO_DESTROY(formula) struct formula *formula = NULL;
	if (!text || !fuzz_ok(formula_create(text, &formula)))
		return 0;
	size_t count = formula_input_count(formula);
	AUTO_FREE double *inputs = calloc(count + 1, sizeof(*inputs));
	fuzz_require(inputs);
	for (size_t i = 0; i < count; i++) {
		fuzz_require(*formula_input(formula, i));
		inputs[i] = (double)i;
	}
	fuzz_require(!isinf(formula_evaluate(formula, inputs)));
	inputs[0] = NAN;
	fuzz_require(!count || isnan(formula_evaluate(formula, inputs)));
	return 0;
}
