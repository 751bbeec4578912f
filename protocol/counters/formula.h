/*
 * The formulas of derived counters, such as `100 * ${cache-misses} / ${cache-references}`: real
 * numbers, + - * /, parentheses, min(), max() and counters as $name or ${name}.
 */
#pragma once

#include "protocol/base/error.h"

struct formula;

/** A bad one gives ERROR_MALFORMED, with the place and the cause. */
struct error *formula_create(const char *text, struct formula **out);

/** Accepts NULL. */
void formula_destroy(struct formula *formula);
DEFINE_AUTO_DESTROY(formula)

/** The distinct counters that it names. */
size_t formula_input_count(const struct formula *formula);
const char *formula_input(const struct formula *formula, size_t index);

/** Takes one value for each input. NaN stands for none, and is what a division by 0 gives. */
double formula_evaluate(const struct formula *formula, const double *inputs);
