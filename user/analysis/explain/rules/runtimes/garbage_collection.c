/* A service's time went into collecting garbage. */
#include "analysis/explain/rules/rule.h"

const struct rule garbage_collection_rule = {
	.cause = "garbage-collection",
	.title = "Garbage collection",
	.signal = SIGNAL_NONE,
	.user_functions = "GangWorker::* WorkerThread::run GCTaskThread::run "
			  "ConcurrentGCThread::run VM_G1* VM_Gen* VM_Parallel* VM_Serial* "
			  "v8::internal::Heap::CollectGarbage v8::internal::ConcurrentMarking::* "
			  "v8::internal::Sweeper::* v8::internal::ScavengerCollector::* "
			  "v8::internal::PageEvacuationJob::* v8::internal::PointersUpdatingJob::* "
			  "v8::internal::IncrementalMarking::* "
			  "runtime.gcBgMarkWorker runtime.gcAssistAlloc runtime.bgsweep "
			  "gc_collect_main _PyGC_Collect "
			  "garbage_collect gc_marks* gc_sweep* zend_gc_collect_cycles "
			  "WKS::gc_heap::* SVR::gc_heap::*",
	.is_exclusive = true,
	.severity = 3,
	.inference =
		"Its heap was nearly full, or it allocated much faster. Samples cannot tell which.",
	.advice = "See in its collector's log how much each collection freed. If little, find the "
		  "leak or raise the heap's limit.",
	.command = "report --sort comm,sym",
};
