/* Thins out the episodes that tell nothing new: routine ones, and those that repeat another. */
#pragma once

#include "analysis/explain/survey.h"

/*
 * Removes the routine episodes, and all that they account for. `routine` gets one for each job,
 * with the number of its other times. In the list, the episodes of each signal must be adjacent.
 */
void routine_set_aside(episode_vec *episodes, left_out_vec *routine);

/* Removes what those account for: the load of the whole host, and the waits of their neighbours. */
void episodes_drop_echoes(episode_vec *episodes, const episode_vec *set_aside);

/* One change moves many of a service's functions. This keeps the episode that shows it best. */
void episodes_drop_twins(episode_vec *episodes);

/*
 * Removes the short waits for a CPU on hosts that are saturated all along, unless something else
 * happened with them. Returns how many of those were in the asked time.
 */
size_t routine_drop_swings(episode_vec *episodes, const left_out_vec *always_high,
			   struct time_span asked);

/* Adds the faint falls during which another service waited for a peer, by one of the episodes. */
void episodes_add_faint(episode_vec *episodes, const struct survey *survey);
