#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct { char *bytes; size_t length; } names[200000];

static int put(size_t key, const char *name, size_t length, long long age) {
    if (age < 0) return -1;
    const char *fault = getenv("FAULT");
    names[key].bytes = (char *)malloc(length + 1);
    printf("stored ");
    for (size_t i = 0; i < length; i++) {
        printf("%02x", (unsigned char)name[i]);
        int is_dropped = strcmp(fault, "cut") == 0 ? i >= 255 : *fault && !name[i];
        if (!is_dropped) names[key].bytes[names[key].length++] = name[i];
    }
    printf("\n");
    return 0;
}
