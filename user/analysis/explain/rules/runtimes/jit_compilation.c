/* A service's time went into its runtime's compiler. */
#include "analysis/explain/rules/rule.h"

const struct rule jit_compilation_rule = {
	.cause = "jit-compilation",
	.title = "Compiling",
	.signal = SIGNAL_NONE,
	.user_functions = "CompileBroker::* v8::internal::OptimizingCompileDispatcher::* "
			  "v8::internal::Compiler::* v8::internal::maglev::* "
			  "v8::internal::Deoptimizer::* CILJit::compileMethod yjit::* "
			  "zend_jit_trace_hot_root",
	.is_exclusive = true,
	.severity = 1,
	.inference = "It was warming up after a start, or its compiled code was thrown away.",
	.advice = "If it had not just started, check for a full code cache, or for classes that "
		  "are generated without end.",
	.command = "report --sort comm,sym",
};
