# Tells libcensus which packages an R program loads. Source this from Rprofile.site.
#
# The auditor sees each name that the loader is asked for, so the hook asks for one that cannot
# exist. It does nothing where the auditor is not loaded, and calls none of the user's functions.
if (grepl("libcensus", Sys.getenv("LD_AUDIT"), fixed = TRUE)) local(envir = new.env(parent = baseenv()), {
  told <- c("base", "compiler", "datasets", "graphics", "grDevices", "methods", "stats", "utils")

  tell <- function(name, ...) {
    if (!name %in% told) {
      told <<- c(told, name)
      last_error <- geterrmessage()
      tryCatch({
        folder <- getNamespaceInfo(name, "path")
        dyn.load(paste0("/dev/null/libcensus-import", folder, "/DESCRIPTION"))
      }, error = function(refusal) NULL)
      .Internal(seterrmessage(last_error))
    }
  }

  # R has a hook only for each package by name. One that appears later is told of at the end.
  for (name in list.files(.libPaths())) setHook(packageEvent(name, "onLoad"), tell)
  reg.finalizer(baseenv(), function(unused) lapply(loadedNamespaces(), tell), onexit = TRUE)
  invisible()
})
