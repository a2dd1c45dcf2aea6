/* The table of return addresses lies at STUB_DISTANCE from the stubs: see stubs.h. */
PHDRS
{
  code PT_LOAD FILEHDR PHDRS FLAGS(5);
  state PT_LOAD FLAGS(6);
  dynamic PT_DYNAMIC;
  tls PT_TLS;
  property_note PT_NOTE;
  build_id_note PT_NOTE;
  property 0x6474e553; /* PT_GNU_PROPERTY */
  frames PT_GNU_EH_FRAME;
  stack PT_GNU_STACK FLAGS(6);
}

SECTIONS
{
  . = SIZEOF_HEADERS;
  .note.gnu.property : { *(.note.gnu.property) } :code :property_note :property
  .note.gnu.build-id : { *(.note.gnu.build-id) } :code :build_id_note
  .gnu.hash : { *(.gnu.hash) } :code
  .hash : { *(.hash) }
  .dynsym : { *(.dynsym) }
  .dynstr : { *(.dynstr) }
  .rela.dyn : { *(.rela.*) }
  .rodata : { *(.rodata .rodata.*) }
  .text : { *(.text .text.*) }
  .eh_frame_hdr : { *(.eh_frame_hdr) } :code :frames
  .eh_frame : { KEEP(*(.eh_frame)) } :code
  .stubs : { KEEP(*(.stubs)) }

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .tbss : { *(.tbss .tbss.*) } :state :tls
  .dynamic : { *(.dynamic) } :state :dynamic
  .got : { *(.got .got.plt) } :state
  .data : { *(.data .data.*) }
  .bss : {
    *(.bss .bss.* COMMON)
    . = ABSOLUTE(ADDR(.stubs) + 0x200000);
    HIDDEN(timer_returns = .);
    . += SIZEOF(.stubs);
  }
  ASSERT(SIZEOF(.stubs) == 65536 * 16, "a stub has 16 bytes")

  /DISCARD/ : { *(.note.GNU-stack) }
}
