#include "watch/follow.h"

#include "analysis/explain/recent.h"
#include "base/log.h"
#include "base/text.h"
#include "view/explain/explain.h"

#define MOST_FINDINGS 20
/* The last seconds of waits may come a drain late, so a finding must stay calm for this long. */
#define CALM_TIME (8 * SECOND)
/* A finding's time is kept out of the baseline for this long. Then it becomes the usual level. */
#define LONGEST_FINDING (SHORT_ASKED_TIME - 5 * MINUTE)

/* A service has one finding at a time here, since its cause may be named anew as it goes on. */
struct followed {
	char *key;
	struct time_span time;
	json_t *json; /* It is NULL once the end has been printed. */
};

struct follower {
	struct follow_request request;
	VEC(struct followed) all;
};

static void print_event(const char *event, json_t *json)
{
	json_object_set_new(json, "event", json_string(event));
	json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(6));
	putchar('\n');
	fflush(stdout);
}

static json_t *describe(const struct follower *follower, const struct recent *recent,
			const struct finding *finding)
{
	const struct explain_report report = { &recent->explanation, &recent->totals,
					       follower->request.selection,
					       follower->request.has_source,
					       recent->explanation.survey.hosts.len > 1 };
	struct time_span time = vec_last(&finding->times);
	json_t *json = finding_json(&report, finding);
	autofree char *link = must_asprintf(
		"%s#since=%s&until=%s%s", follower->request.page,
		utc_text(time.start, "%FT%TZ").text, utc_text(time.end, "%FT%TZ").text,
		finding->cause->episode.rule->signal == SIGNAL_WAITS ? "&time=wait" : "");

	json_object_set_new(json, "link", json_string(link));
	return json;
}

static struct followed *followed_for(struct follower *follower, const struct finding *finding)
{
	const struct episode *episode = &finding->cause->episode;
	autofree char *key = must_asprintf("%s\n%s", episode->host->name,
					   finding->cause->service ?: episode->rule->cause);

	vec_each(each, &follower->all)
		if (streq(each->key, key))
			return each;
	vec_push(&follower->all, (struct followed){ must_strdup(key) });
	return &vec_last(&follower->all);
}

static void take_finding(struct follower *follower, const struct recent *recent,
			 const struct finding *finding, int64_t end)
{
	struct followed *followed = followed_for(follower, finding);
	struct time_span time = vec_last(&finding->times);
	bool starts = !followed->json;

	if (time.end <= followed->time.end ||
	    (starts && (time.start < followed->time.end || time.end < end - RECENT_TIME)))
		return;
	json_decref(followed->json);
	followed->json = describe(follower, recent, finding);
	followed->time = starts ? time : span_around(followed->time, time);
	if (starts)
		print_event("start", followed->json);
}

static void end_calm_findings(struct follower *follower, int64_t end)
{
	size_t kept = 0;

	vec_each(each, &follower->all) {
		if (each->json && each->time.end + CALM_TIME <= end) {
			json_object_set_new(each->json, "ongoing", json_false());
			print_event("end", each->json);
			json_decref(each->json);
			each->json = NULL;
		}
		if (each->json || each->time.end > end - SHORT_ASKED_TIME)
			follower->all.at[kept++] = *each;
		else
			free(each->key);
	}
	follower->all.len = kept;
}

static int look(struct follower *follower, int64_t end)
{
	struct time_span asked = { end - RECENT_TIME, end };
	CLEANUP(recent_free) struct recent recent;

	vec_each(each, &follower->all)
		if (each->json)
			asked.start =
				MIN(asked.start, MAX(each->time.start, end - LONGEST_FINDING));

	int error = recent_compute(follower->request.selection,
				   (struct explanation_request){
					   .asked = asked, MOST_FINDINGS, follower->request.time },
				   &recent);

	if (error)
		return error;
	vec_each(finding, &recent.explanation.findings)
		take_finding(follower, &recent, finding, end);
	end_calm_findings(follower, end);
	return 0;
}

void follow_findings(struct follow_request request)
{
	struct follower follower = { request };

	for (int64_t last = -1, end; !recent_find_end(request.selection, &end) && !ferror(stdout);
	     last = end) {
		if (!end && last)
			log_warning(
				"nothing is being recorded there, so no finding can start or end");
		if (end && end != last && look(&follower, end))
			break;
		sleep(1);
	}
	vec_each(each, &follower.all) {
		free(each->key);
		json_decref(each->json);
	}
	vec_free(&follower.all);
}
