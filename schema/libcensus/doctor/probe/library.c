/* The probe's library. With TLS_SIZE and TLS_ALIGNMENT, it is one that needs the TLS guard. */
__attribute__((visibility("default"))) int probe_call(void);

#ifdef TLS_SIZE
static __thread volatile char block[TLS_SIZE]
    __attribute__((aligned(TLS_ALIGNMENT), tls_model("initial-exec")));
#else
static volatile char block[1];
#endif

int probe_call(void)
{
    return block[0];
}
