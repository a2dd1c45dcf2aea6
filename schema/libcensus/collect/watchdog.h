/* The watchdog of systemd, which restarts a collector that has stopped making passes. */
#pragma once

/* How long the collector may rest between two signs of life; infinite without a watchdog. */
double watchdog_seconds(void);

/* Gives a sign of life, as sd_notify(3) describes it. */
void watchdog_feed(void);
