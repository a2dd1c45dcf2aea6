readers = []
reader_sources = []
foreach name, kind : package_sources
  if kind != 'catalog'
    readers += 'X(@0@, SOURCE_@1@)'.format(name, kind.to_upper())
    reader_sources += files(name + '.c')
  endif
endforeach
configure_file(output: 'readers.h', configuration: {'PACKAGE_READERS(X)': ' '.join(readers)})
