/* Lists every platform and its devices. */
#include "common.h"

int main(void) {
    oclshim_platform platforms[32];
    oclshim_device devices[64];
    size_t platform_count, device_count;
    char name[1024], version[1024];

    check(oclshim_check_opencl());
    check(oclshim_platform_list(platforms, 32, &platform_count));
    for (size_t p = 0; p < platform_count; p++) {
        check(oclshim_platform_name(platforms[p], name, sizeof name, NULL));
        check(oclshim_platform_version(platforms[p], version, sizeof version, NULL));
        printf("%s (%s)\n", name, version);
        check(oclshim_platform_devices(platforms[p], OCLSHIM_DEVICE_TYPE_ALL, devices, 64, &device_count));
        for (size_t d = 0; d < device_count; d++) {
            check(oclshim_device_name(devices[d], name, sizeof name, NULL));
            printf("    %s\n", name);
        }
    }
    return 0;
}
