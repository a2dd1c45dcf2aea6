/* Does what `libcensus attach` asks, and keeps a report on file in case the recorder is killed. */
#pragma once

/* A thread's function. */
void *requests_follow(void *unused);
