// Far from where Linux and Wine put anything.
#define MEETING_PLACE ((void **)0x200000000000)
