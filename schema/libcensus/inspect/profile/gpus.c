#include "schema/libcensus/inspect/profile/gpus.h"

#include <dlfcn.h>
#include <string.h>

#include "linkstamp/base/memory.h"

enum {
    NVML_SUCCESS = 0,
    GPU_PROCESSES_MAX = 1024,
};

/* nvmlProcessInfo_t, of versions 2 and 3 of the call. */
struct gpu_process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance;
    unsigned compute_instance;
};

struct nvml {
    int (*init)(void);
    int (*count_devices)(unsigned *count);
    int (*get_device)(unsigned index, void **device);
    int (*list_processes)(void *device, unsigned *count, struct gpu_process *processes);
};

static bool find(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

static bool open_nvml(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    return library && find(library, "nvmlInit_v2", &nvml->init) &&
           find(library, "nvmlDeviceGetCount_v2", &nvml->count_devices) &&
           find(library, "nvmlDeviceGetHandleByIndex_v2", &nvml->get_device) &&
           (find(library, "nvmlDeviceGetComputeRunningProcesses_v3", &nvml->list_processes) ||
            find(library, "nvmlDeviceGetComputeRunningProcesses_v2", &nvml->list_processes)) &&
           nvml->init() == NVML_SUCCESS;
}

bool gpus_visit_processes(void (*visit)(void *context, pid_t pid), void *context)
{
    static struct nvml nvml;
    static bool was_tried;
    static bool is_open;
    if (!was_tried)
        is_open = open_nvml(&nvml);
    was_tried = true;
    unsigned devices;
    if (!is_open || nvml.count_devices(&devices) != NVML_SUCCESS)
        return false;
    bool knows_all = true;
    for (unsigned i = 0; i < devices; i++) {
        struct gpu_process processes[GPU_PROCESSES_MAX];
        unsigned count = COUNT_OF(processes);
        void *device;
        bool is_listed = nvml.get_device(i, &device) == NVML_SUCCESS &&
                         nvml.list_processes(device, &count, processes) == NVML_SUCCESS;
        for (unsigned place = 0; is_listed && place < count && place < COUNT_OF(processes); place++)
            visit(context, (pid_t)processes[place].pid);
        knows_all &= is_listed;
    }
    return knows_all;
}
