#include "protocol/counters/formula.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "protocol/base/arena.h"
#include "protocol/base/text.h"
#include "protocol/base/vector.h"

#define MAX_SIZE 4096
#define MAX_NESTING 32
/* Each level of nesting holds back at most a function's argument, a term and a factor. */
#define STACK_SIZE (3 * (MAX_NESTING + 1) + 1)

enum operation {
	PUSH_NUMBER,
	PUSH_INPUT,
	NEGATE,
	MINIMUM,
	MAXIMUM,
	ADD = '+',
	SUBTRACT = '-',
	MULTIPLY = '*',
	DIVIDE = '/',
};

struct step {
	enum operation operation;
	size_t input;
	double number;
};

struct formula {
	VECTOR(struct step) steps; // in postfix order
	VECTOR(const char *) inputs;
	struct arena text;
};

struct parser {
	struct formula *formula;
	const char *text;
	const char *next;
	unsigned nesting;
};

static struct error *expected(const struct parser *parser, const char *what)
{
	return error_create(ERROR_MALFORMED, "the formula needs %s at character %td", what,
			    parser->next - parser->text + 1);
}

static bool skip(struct parser *parser, const char *word)
{
	while (isspace((unsigned char)*parser->next))
		parser->next++;
	if (strncasecmp(parser->next, word, strlen(word)) != 0)
		return false;
	parser->next += strlen(word);
	return true;
}

static struct error *emit(struct parser *parser, struct step step)
{
	return vector_append(&parser->formula->steps, step) ? NULL : error_no_memory();
}

static struct error *parse_input(struct parser *parser)
{
	bool is_braced = *parser->next == '{';
	const char *start = parser->next + is_braced;
	for (parser->next = start;
	     is_braced ? *parser->next && *parser->next != '}'
		       : isalnum((unsigned char)*parser->next) || *parser->next == '_';)
		parser->next++;
	if (parser->next == start)
		return expected(parser, "a counter's name");
	struct formula *formula = parser->formula;
	const char *name =
		arena_copy(&formula->text, bytes_make(start, (size_t)(parser->next - start)));
	if (is_braced && !skip(parser, "}"))
		return expected(parser, "'}'");
	size_t at = 0;
	while (name && at < formula->inputs.count && strcmp(formula->inputs.items[at], name) != 0)
		at++;
	if (!name || (at == formula->inputs.count && !vector_append(&formula->inputs, name)))
		return error_no_memory();
	return emit(parser, (struct step){ .operation = PUSH_INPUT, .input = at });
}

static struct error *parse_number(struct parser *parser)
{
	char *end;
	double number = strtod(parser->next, &end);
	if (end == parser->next || !isfinite(number))
		return expected(parser, "a number, a $counter or '('");
	parser->next = end;
	return emit(parser, (struct step){ .operation = PUSH_NUMBER, .number = number });
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it.
static struct error *parse_sum(struct parser *parser);

static struct error *parse_sum_before(struct parser *parser, const char *end, const char *quoted)
{
	if (++parser->nesting > MAX_NESTING)
		return expected(parser, "fewer parentheses");
	TRY(parse_sum(parser));
	parser->nesting--;
	return skip(parser, end) ? NULL : expected(parser, quoted);
}

static struct error *parse_operand(struct parser *parser)
{
	if (skip(parser, "$"))
		return parse_input(parser);
	if (skip(parser, "("))
		return parse_sum_before(parser, ")", "')'");
	bool is_minimum = skip(parser, "min(");
	if (!is_minimum && !skip(parser, "max("))
		return parse_number(parser);
	TRY(parse_sum_before(parser, ",", "','"));
	TRY(parse_sum_before(parser, ")", "')'"));
	return emit(parser, (struct step){ .operation = is_minimum ? MINIMUM : MAXIMUM });
}

static struct error *parse_factor(struct parser *parser)
{
	bool is_negative = skip(parser, "-");
	TRY(parse_operand(parser));
	return is_negative ? emit(parser, (struct step){ .operation = NEGATE }) : NULL;
}

static struct error *parse_chain(struct parser *parser, const char *first, const char *second,
				 struct error *(*parse_link)(struct parser *))
{
	TRY(parse_link(parser));
	while (skip(parser, first) || skip(parser, second)) {
		struct step step = { .operation = (enum operation)parser->next[-1] };
		TRY(parse_link(parser));
		TRY(emit(parser, step));
	}
	return NULL;
}

static struct error *parse_product(struct parser *parser)
{
	return parse_chain(parser, "*", "/", parse_factor);
}

static struct error *parse_sum(struct parser *parser)
{
	return parse_chain(parser, "+", "-", parse_product);
}
// NOLINTEND(misc-no-recursion)

struct error *formula_create(const char *text, struct formula **out)
{
	if (strlen(text) > MAX_SIZE)
		return error_create(ERROR_MALFORMED, "the formula is longer than %d bytes",
				    MAX_SIZE);
	AUTO_DESTROY(formula) struct formula *formula = calloc(1, sizeof(*formula));
	if (!formula)
		return error_no_memory();
	struct parser parser = { .formula = formula, .text = text, .next = text };
	TRY(parse_sum(&parser));
	if (*parser.next)
		return expected(&parser, "an operator");
	*out = TAKE(formula);
	return NULL;
}

void formula_destroy(struct formula *formula)
{
	if (!formula)
		return;
	vector_deinit(&formula->steps);
	vector_deinit(&formula->inputs);
	arena_deinit(&formula->text);
	free(formula);
}

size_t formula_input_count(const struct formula *formula)
{
	return formula->inputs.count;
}

const char *formula_input(const struct formula *formula, size_t index)
{
	return formula->inputs.items[index];
}

static double combine(enum operation operation, double left, double right)
{
	if (isnan(left) || isnan(right))
		return NAN;
	switch (operation) {
	case ADD:
		return left + right;
	case SUBTRACT:
		return left - right;
	case MULTIPLY:
		return left * right;
	case DIVIDE:
		return right != 0 ? left / right : NAN;
	case MINIMUM:
		return MIN(left, right);
	default:
		return MAX(left, right);
	}
}

double formula_evaluate(const struct formula *formula, const double *inputs)
{
	double stack[STACK_SIZE] = { 0 };
	size_t depth = 0;
	vector_for_each(step, &formula->steps) {
		if (step->operation == PUSH_NUMBER || step->operation == PUSH_INPUT) {
			stack[depth++] =
				step->operation == PUSH_INPUT ? inputs[step->input] : step->number;
		} else if (step->operation == NEGATE) {
			stack[depth - 1] = -stack[depth - 1];
		} else {
			depth--;
			stack[depth - 1] = combine(step->operation, stack[depth - 1], stack[depth]);
		}
	}
	return isfinite(stack[0]) ? stack[0] : NAN;
}
