/* Gathers the library's sections, as its objects are joined into one. */
SECTIONS {
  /* The debugging modes tell the library's frames from the program's by these bounds. */
  .text 0 : {
    HIDDEN(pgas_code_start = .);
    *(.text .text.*)
    HIDDEN(pgas_code_end = .);
  }
  .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }

  /* As in a shared library, constructors run before the program's, and destructors after. A
     program's priorities start at 101. */
  .init_array.00100 0 : { *(.init_array) }
  .fini_array.00100 0 : { *(.fini_array) }
}
