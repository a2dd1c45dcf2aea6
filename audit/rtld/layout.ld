/*
 * Each mapping and each page fault is paid by every process on the machine. So there are two
 * segments with no hole between them, and all state shares the one page of the dynamic section.
 */
PHDRS
{
  code PT_LOAD FILEHDR PHDRS FLAGS(5);
  state PT_LOAD FLAGS(6);
  dynamic PT_DYNAMIC;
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
  .dynstr : { HIDDEN(own_symbol_names = .); *(.dynstr) }
  .rela.dyn : { *(.rela.*) }
  .rel.dyn : { *(.rel.*) }
  .rodata : { *(.rodata .rodata.*) }
  .rare : { *(.text.unlikely .text.unlikely.*) }
  .text : { *(.text .text.*) }
  .eh_frame_hdr : { *(.eh_frame_hdr) } :code :frames
  .eh_frame : { KEEP(*(.eh_frame)) } :code

  . = ALIGN(CONSTANT(MAXPAGESIZE));
  .dynamic : { *(.dynamic) } :state :dynamic
  .dynsym : { HIDDEN(own_symbols = .); *(.dynsym) HIDDEN(own_symbols_end = .); } :state
  .init_array : { KEEP(*(.init_array)) } :state
  .got : { *(.got .got.plt) }
  .data : { *(.data .data.*) }
  .bss : { *(.bss .bss.* COMMON) } /* clearing it makes the page's first fault its only one */

  /DISCARD/ : { *(.note.GNU-stack) }
}
