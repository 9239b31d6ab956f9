/* Reports to the service manager that started this process, by the protocol of sd_notify(3). */
#pragma once

/* Sends a state such as "READY=1". It does nothing if no service manager is listening. */
void service_notify(const char *state);
