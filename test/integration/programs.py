"""C source that several tests share."""

HEADERS = "#define _GNU_SOURCE\n" + "".join(
    f"#include <{name}.h>\n"
    for name in """dlfcn errno fcntl link linux/filter linux/seccomp pthread signal stdio stdlib
        string sys/auxv sys/mman sys/prctl sys/resource sys/syscall sys/wait unistd""".split()
)

HELLO = 'int main(void) { void *volatile p = malloc(24); free(p); puts("hello"); }'

USED = "int used(void) { return 0; }"
CALLS_USED = "int used(void); int main(void) { return used(); }"

LINKERS = ["bfd", "gold", "lld", "mold"]

OPENS_PLUGIN = 'int main(void) { return !dlopen("libplugin.so", RTLD_NOW); }'

# All that a process can easily see of itself, but for the variables that turn tracking on.
INTROSPECTS = r"""
static int is_ours(const char *entry) {
    const char *ours[] = {"LD_AUDIT=", "PATH=", "COMPILER_PATH=", "PWD=", "LIBCENSUS_HOOK_",
                          "LIBCENSUS_CONTAINER="};
    for (int i = 0; i < 6; i++) if (!strncmp(entry, ours[i], strlen(ours[i]))) return 1;
    return 0;
}
static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }
int main(int argc, char **argv, char **envp) {
    printf("errno %d\n", errno);
    char comm[17] = "", exe[4096] = "", **end = envp;
    prctl(PR_GET_NAME, comm);
    readlink("/proc/self/exe", exe, sizeof exe - 1);
    printf("%s %s %s\n", comm, exe, (char *)getauxval(AT_EXECFN));
    for (int i = 0; i < argc; i++) printf("[%s]", argv[i]);
    while (*end) end++;
    for (ElfW(auxv_t) *entry = (void *)(end + 1); entry->a_type; entry++)
        if (entry->a_type == AT_PAGESZ) printf("pages of %ld\n", (long)entry->a_un.a_val);
    qsort(envp, end - envp, sizeof *envp, by_text);
    for (; *envp; envp++) if (!is_ours(*envp)) puts(*envp);
    for (int fd = 0; fd < 32; fd++) printf("%d", fcntl(fd, F_GETFD) >= 0);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf(" %d%d", action.sa_handler != SIG_DFL, sigismember(&blocked, number));
    }
}
"""


def tls_library(site, name, size, align=16, model="initial-exec", *flags):
    source = f"""__thread char {name}[{size}] __attribute__((aligned({align}))) = {{42}};
                 int read_{name}(void) {{ return {name}[0]; }}"""
    return site.library(name, source, f"-ftls-model={model}", *flags)


def seccomp_filter(*allowed):
    """A function `confine` after which any other system call kills the process."""
    rules = "".join(
        f"BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_{name}, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),"
        for name in allowed
    )
    otherwise = "SECCOMP_RET_KILL_PROCESS" if allowed else "SECCOMP_RET_ALLOW"
    return f"""static void confine(void) {{
        struct sock_filter code[] = {{
            BPF_STMT(BPF_LD | BPF_ABS, 0), {rules} BPF_STMT(BPF_RET, {otherwise})}};
        struct sock_fprog filter = {{sizeof code / sizeof *code, code}};
        void *volatile heap = malloc(1);
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter)) abort();
    }}"""
