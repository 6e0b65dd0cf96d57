#include "gate/gate.h"

#include <string.h>

#include "gate/match.h"

int gs_require_tests(const gs_expression_list *expressions, struct gs_error *error)
{
	GS_FOR_EACH(expression, expressions) {
		const struct gs_place end = { expression->text + strlen(expression->text), 0 };
		bool tests = false;

		GS_FOR_EACH_TERM(term, expression)
		tests |= !term->selects;
		if (!tests)
			return gs_fail_at(expression, end, error,
					  "this only chooses rows: add a test, such as jobs>0");
	}
	return 0;
}

int gs_add_gates(gs_gate_list *gates, const gs_expression_list *expressions, enum gs_subject usual,
		 unsigned allowed, struct gs_error *error)
{
	GS_FOR_EACH(expression, expressions) {
		const int subject = gs_choose_subject(expression, usual, allowed, error);

		if (subject < 0)
			return -1;
		GS_PUSH(gates, ((struct gs_gate){ .expression = expression,
						  .subject = (enum gs_subject)subject }));
	}
	return 0;
}

int gs_check_gates(const gs_gate_list *gates, const struct gs_report *report,
		   struct gs_error *error)
{
	gs_flat_record blank = { 0 };
	int result = 0;

	for (size_t i = 0; !result && i < gates->count; i++) {
		gs_blank_record(&blank, gates->items[i].subject, report);
		result = gs_check_expression(gates->items[i].expression, &blank, false, error);
	}
	free(blank.items);
	return result;
}

bool gs_gates_are_about(const gs_gate_list *gates, enum gs_subject subject)
{
	GS_FOR_EACH(gate, gates)
		if (gate->subject == subject)
			return true;
	return false;
}

bool gs_gates_need_counters(const gs_gate_list *gates)
{
	GS_FOR_EACH(gate, gates)
		GS_FOR_EACH_TERM(term, gate->expression)
	if (strcasestr(term->field, "counters") || strcasestr(term->field, "metrics"))
		return true;
	return false;
}

void gs_gates_take(gs_gate_list *gates, enum gs_subject subject, const gs_flat_record *record,
		   uint64_t time_ns)
{
	GS_FOR_EACH(gate, gates) {
		const enum gs_verdict verdict = gate->subject == subject ?
							gs_match(gate->expression, record) :
							GS_NOT_CHOSEN;

		gate->chosen_records += verdict != GS_NOT_CHOSEN;
		if (verdict != GS_TRUE && (verdict != GS_UNDECIDED || gate->is_trigger))
			continue;
		if (!gate->failed_records)
			gate->first_failure_ns = time_ns;
		if (gate->failed_records < GS_MOST_EXAMPLES)
			gs_describe_match(gate->examples[gate->failed_records],
					  sizeof(gate->examples[0]), gate->expression, record);
		gate->failed_records++;
	}
}
