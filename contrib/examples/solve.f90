! Solves two linear equations with LAPACK.
program solve
    implicit none
    double precision :: a(2, 2), b(2)
    integer :: pivots(2), info

    a = reshape([2d0, 1d0, 1d0, 3d0], shape(a))
    b = [4d0, 7d0]
    call dgesv(2, 1, a, 2, pivots, b, 2, info)
    if (info /= 0) error stop 'dgesv failed'
    print '(a, 2f6.2)', 'solution:', b
end program solve
