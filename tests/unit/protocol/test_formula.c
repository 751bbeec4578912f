#include <math.h>

#include "protocol/base/buffer.h"
#include "protocol/counters/formula.h"
#include "tests/unit/unit.h"

/** The inputs are 6, 3 and none, in the order in which the formula names them. */
static double evaluate(const char *text)
{
	AUTO_DESTROY(formula) struct formula *formula = NULL;
	assert_ok(formula_create(text, &formula));
	return formula_evaluate(formula, (const double[]){ 6, 3, NAN });
}

static struct error *parse(const char *text)
{
	AUTO_DESTROY(formula) struct formula *formula = NULL;
	return formula_create(text, &formula);
}

static void operators_bind_as_in_arithmetic(void **state)
{
	assert_true(evaluate("1 + 2 * 3") == 7);
	assert_true(evaluate("(1 + 2) * 3") == 9);
	assert_true(evaluate("8 - 4 - 2") == 2);
	assert_true(evaluate("8 / 4 / 2") == 1);
	assert_true(evaluate("2 * -3 - -1") == -5);
	assert_true(evaluate(" 1.5e3\n") == 1500);
	assert_true(evaluate("MIN($a, $b) + max($a, 2 * $a)") == 15);
}

static void each_counter_is_one_input(void **state)
{
	AUTO_DESTROY(formula) struct formula *formula = NULL;
	assert_ok(formula_create("${cache-misses} / ($b_2-${cache-misses})", &formula));
	assert_int_equal(formula_input_count(formula), 2);
	assert_string_equal(formula_input(formula, 0), "cache-misses");
	assert_string_equal(formula_input(formula, 1), "b_2");
	assert_true(formula_evaluate(formula, (const double[]){ 1, 5 }) == 0.25);
}

static void what_cannot_be_worked_out_is_none(void **state)
{
	assert_true(isnan(evaluate("$a / ($b - 3)")));
	assert_true(isnan(evaluate("max($a + $b, $missing)")));
	assert_true(isnan(evaluate("$a + $b + 0 * $missing")));
	assert_true(isnan(evaluate("1e308 * 10")));
}

static void an_error_gives_the_place_and_the_cause(void **state)
{
	assert_fails(parse(""), "a number, a $counter or '(' at character 1");
	assert_fails(parse("1 + cycles"), "a number, a $counter or '(' at character 5");
	assert_fails(parse("(1 + 2"), "')' at character 7");
	assert_fails(parse("1 2"), "an operator at character 3");
	assert_fails(parse("min(1)"), "',' at character 6");
	assert_fails(parse("${a"), "'}'");
	assert_fails(parse("$ + 1"), "a counter's name");
	assert_fails(parse("inf"), "a number");
}

/** Each level holds back as many values as it can. */
static const char *nest(struct buffer *text, unsigned levels)
{
	text->size = 0;
	for (unsigned i = 0; i < levels; i++)
		buffer_put_string(text, "1+1*max(0,");
	buffer_put_string(text, "1+1*1");
	for (unsigned i = 0; i < levels; i++)
		buffer_put_string(text, ")");
	return buffer_string(text);
}

static void depth_and_length_have_limits(void **state)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	assert_true(evaluate(nest(&text, 32)) == 34);
	assert_fails(parse(nest(&text, 33)), "fewer parentheses");
	assert_fails(parse(nest(&text, 1000)), "longer than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_arithmetic),
		cmocka_unit_test(each_counter_is_one_input),
		cmocka_unit_test(what_cannot_be_worked_out_is_none),
		cmocka_unit_test(an_error_gives_the_place_and_the_cause),
		cmocka_unit_test(depth_and_length_have_limits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
