#include "audit/rtld/trampoline.h"

#include "audit/base/sys.h"
#include "audit/rtld/detail_tables.h"

#define AS_TEXT(number) #number
#define TEXT(number) AS_TEXT(number)

/* Threads' pointers differ above the page, and this multiplier spreads even steps evenly. */
#define PAGE_BITS 12
#define GOLDEN_RATIO 0x9e3779b1
#define SHARD_SIZE_BITS 18

typedef uint64_t shard[FUNCTIONS_MAX];
_Static_assert(sizeof(shard) == 1 << SHARD_SIZE_BITS, "the assembly knows a shard's size");

struct entrance;
static void write_entrance(struct entrance *entrance, uint32_t number);
void trampoline_common(void) __attribute__((visibility("hidden")));

/* The assembly reads the first three. */
struct trampolines {
    shard *shards;
    uintptr_t *addresses;
    struct owner *owners;
    struct entrance *entrances;
    uint32_t *shards_taken;
    uint32_t shard_count;
} trampolines __attribute__((used, visibility("hidden")));

#if defined(__x86_64__)

/*
 * A locked addition would take twice the time that a counted call may. So each thread gets a shard
 * of its own, and adds with one plain instruction, which no signal can split. A forked child finds
 * the table of owners wiped. Shard 0 is for the threads that come too late for one.
 */
#define OWNER_BITS 12

enum {
    SPARE_SHARDS = 12,
    CPUS_MAX = 4096,
    JUMP_REACH = INT32_MAX,
    OWNER_ARRIVING = 1,
};

struct owner {
    uintptr_t thread;
    uint64_t *counters;
};

struct __attribute__((packed)) entrance {
    uint32_t endbr64;
    uint16_t move_to_r11d;
    uint32_t number;
    uint8_t jump;
    int32_t distance;
    uint8_t trap;
};

static void write_entrance(struct entrance *entrance, uint32_t number)
{
    intptr_t distance = (intptr_t)trampoline_common - (intptr_t)&entrance->trap;
    *entrance = (struct entrance){0xfa1e0ff3, 0xbb41, number, 0xe9, (int32_t)distance, 0xcc};
}

void trampoline_count_slowly(uint32_t number, uintptr_t thread)
    __attribute__((used, visibility("hidden"), target("no-sse,no-mmx")));

/* For a thread that is new, or whose place in the table another has taken. */
void trampoline_count_slowly(uint32_t number, uintptr_t thread)
{
    uint32_t place = (uint32_t)(thread >> PAGE_BITS) * GOLDEN_RATIO >> (32 - OWNER_BITS);
    for (;; place = (place + 1) % (1 << OWNER_BITS)) {
        struct owner *owner = &trampolines.owners[place];
        uintptr_t found = LOAD(owner->thread);
        if (!found && LOAD(*trampolines.shards_taken) >= trampolines.shard_count)
            break;
        if (!found && REPLACE(owner->thread, found, OWNER_ARRIVING)) {
            uint32_t taken = FETCH_ADD(*trampolines.shards_taken, 1);
            if (taken >= trampolines.shard_count)
                break;
            owner->counters = trampolines.shards[taken];
            STORE(owner->thread, thread);
            found = thread;
        }
        if (found == thread) {
            __asm__ volatile("incq %0" : "+m"(owner->counters[number]));
            return;
        }
    }
    FETCH_ADD(trampolines.shards[0][number], 1);
}

/* Few, since mlockall takes them all: two for each processor that the process may use. */
static uint32_t count_shards(void)
{
    unsigned char allowed[CPUS_MAX / 8] = {0};
    SYS_CALL(SYS_sched_getaffinity, 0, sizeof allowed, allowed);
    uint32_t count = SPARE_SHARDS;
    for (size_t cpu = 0; cpu < CPUS_MAX; cpu++)
        count += allowed[cpu / 8] >> cpu % 8 & 1 ? 2 : 0;
    return count;
}

static bool prepare_owners(void)
{
    const size_t size = sizeof(struct owner) << OWNER_BITS;
    trampolines.owners = sys_map(size);
    bool are_wiped = SYS_CALL(SYS_madvise, trampolines.owners, size, MADV_WIPEONFORK) == 0;
    *trampolines.shards_taken = are_wiped ? 1 : trampolines.shard_count;
    return trampolines.owners != NULL;
}

/* clang-format off */
#define SAVE(name) "push %" #name "; .cfi_adjust_cfa_offset 8\n"
#define RESTORE(name) "pop %" #name "; .cfi_adjust_cfa_offset -8\n"

/* The number is in r11, which a call through the PLT may change. The red zone is still free. */
__asm__(".pushsection .text.unlikely\n"
        ".balign 64\n"
        ".type trampoline_common, @function\n"
        "trampoline_common: .cfi_startproc\n"
        "    mov %rax, -8(%rsp)\n"
        "    mov %fs:0, %rax\n"
        "    shr $" TEXT(PAGE_BITS) ", %rax\n"
        "    imul $" TEXT(GOLDEN_RATIO) ", %eax, %eax\n"
        "    shr $32 - " TEXT(OWNER_BITS) ", %eax\n"
        "    shl $4, %eax\n"
        "    add trampolines + 16(%rip), %rax\n"
        "    mov %rcx, -16(%rsp)\n"
        "    mov %fs:0, %rcx\n"
        "    cmp %rcx, (%rax)\n"
        "    jne 2f\n"
        "    mov 8(%rax), %rax\n"
        "    incq (%rax, %r11, 8)\n"
        "1:  mov trampolines + 8(%rip), %rax\n"
        "    mov (%rax, %r11, 8), %rax\n"
        "    mov %rax, -24(%rsp)\n"
        "    mov -16(%rsp), %rcx\n"
        "    mov -8(%rsp), %rax\n"
        "    jmp *-24(%rsp)\n"
        "2:  sub $16, %rsp; .cfi_adjust_cfa_offset 16\n"
        SAVE(rdi) SAVE(rsi) SAVE(rdx) SAVE(r8) SAVE(r9) SAVE(r10) SAVE(r11)
        "    mov %r11d, %edi\n"
        "    mov %rcx, %rsi\n"
        "    call trampoline_count_slowly\n"
        RESTORE(r11) RESTORE(r10) RESTORE(r9) RESTORE(r8) RESTORE(rdx) RESTORE(rsi) RESTORE(rdi)
        "    add $16, %rsp; .cfi_adjust_cfa_offset -16\n"
        "    jmp 1b\n"
        ".cfi_endproc\n"
        ".size trampoline_common, . - trampoline_common\n"
        ".popsection");
/* clang-format on */

#else

/* No plain instruction adds to memory here. So the addition is atomic, and threads may share. */
#define SHARD_BITS 5

enum {
    JUMP_REACH = 128 << 20,
};

struct entrance {
    uint32_t bti_c;
    uint32_t move_to_w17;
    uint32_t branch;
    uint32_t trap;
};

static void write_entrance(struct entrance *entrance, uint32_t number)
{
    const uint32_t distance_mask = 0x03ffffff;
    uint32_t words = (uint32_t)(((intptr_t)trampoline_common - (intptr_t)&entrance->branch) / 4);
    *entrance = (struct entrance){0xd503245f, 0x52800011 | number << 5,
                                  0x14000000 | (words & distance_mask), 0xd4200000};
}

static uint32_t count_shards(void)
{
    return 1 << SHARD_BITS;
}

static bool prepare_owners(void)
{
    *trampolines.shards_taken = trampolines.shard_count;
    return true;
}

/* The number is in x17. That and x16 are all that a call through the PLT may change. */
/* clang-format off */
__asm__(".pushsection .text.unlikely\n"
        ".balign 16\n"
        ".type trampoline_common, %function\n"
        "trampoline_common: .cfi_startproc\n"
        "    stp x0, x1, [sp, -16]!; .cfi_adjust_cfa_offset 16\n"
        "    mrs x0, tpidr_el0\n"
        "    lsr x0, x0, " TEXT(PAGE_BITS) "\n"
        "    movz w1, " TEXT(GOLDEN_RATIO) " & 0xffff\n"
        "    movk w1, " TEXT(GOLDEN_RATIO) " >> 16, lsl 16\n"
        "    mul w0, w0, w1\n"
        "    lsr w0, w0, 32 - " TEXT(SHARD_BITS) "\n"
        "    adrp x1, trampolines\n"
        "    add x1, x1, :lo12:trampolines\n"
        "    ldr x16, [x1]\n"
        "    add x16, x16, x0, lsl " TEXT(SHARD_SIZE_BITS) "\n"
        "    add x16, x16, x17, lsl 3\n"
        "1:  ldxr x0, [x16]\n"
        "    add x0, x0, 1\n"
        "    stxr w1, x0, [x16]\n"
        "    cbnz w1, 1b\n"
        "    adrp x1, trampolines + 8\n"
        "    ldr x1, [x1, :lo12:trampolines + 8]\n"
        "    ldr x16, [x1, x17, lsl 3]\n"
        "    ldp x0, x1, [sp], 16; .cfi_adjust_cfa_offset -16\n"
        "    br x16\n"
        ".cfi_endproc\n"
        ".size trampoline_common, . - trampoline_common\n"
        ".popsection");
/* clang-format on */

#endif

/* All of them now, since a later binding may happen where no system call is allowed. */
static bool prepare_entrances(void)
{
    const size_t size = FUNCTIONS_MAX * sizeof(struct entrance);
    struct entrance *entrances = sys_map(size);
    intptr_t distance = (intptr_t)entrances - (intptr_t)trampoline_common;
    if (!entrances || (distance < 0 ? -distance : distance) + size >= JUMP_REACH)
        return false;
    SYS_CALL(SYS_madvise, entrances, size, SYS_MADV_POPULATE_WRITE);
    SYS_CALL(SYS_madvise, entrances, size, MADV_DONTDUMP);
    for (uint32_t number = 0; number < FUNCTIONS_MAX; number++)
        write_entrance(&entrances[number], number);
    trampolines.entrances = entrances;
    return SYS_CALL(SYS_mprotect, entrances, size, PROT_READ | PROT_EXEC) == 0;
}

bool trampolines_prepare(void)
{
    if (!prepare_entrances())
        return false;
    trampolines.addresses = sys_map(FUNCTIONS_MAX * sizeof *trampolines.addresses);
    trampolines.shard_count = count_shards();
    trampolines.shards = sys_map_shared(trampolines.shard_count * sizeof(shard));
    if (!trampolines.addresses || !trampolines.shards)
        return false;
    trampolines.shards_taken = (uint32_t *)trampolines.shards; /* no function has the number 0 */
    return prepare_owners();
}

uintptr_t trampoline_to(uintptr_t address, uint32_t number)
{
    STORE(trampolines.addresses[number], address);
    return (uintptr_t)&trampolines.entrances[number];
}

struct span trampoline_entrances(void)
{
    size_t size = trampolines.entrances ? FUNCTIONS_MAX * sizeof(struct entrance) : 0;
    return (struct span){(const char *)trampolines.entrances, size};
}

bool trampoline_is_at(uintptr_t address)
{
    struct span all = trampoline_entrances();
    return address - (uintptr_t)all.data < all.size;
}

uint64_t trampoline_calls(uint32_t number)
{
    uint64_t calls = 0;
    for (uint32_t i = 0; i < trampolines.shard_count && i < LOAD(*trampolines.shards_taken); i++)
        calls += LOAD(trampolines.shards[i][number]);
    return calls;
}
