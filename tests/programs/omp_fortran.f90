! An unbalanced loop in Fortran.
! Build: gfortran -O2 -g -fopenmp omp_fortran.f90     Run: ./omp_fortran
! Answer: the region in sweep runs 3 times, works 180 ms and waits 120 ms.
program omp_fortran
  implicit none
  external sweep
  integer :: round
  do round = 1, 3
    call sweep()
  end do
  print '(a)', 'ok'
end program

subroutine sweep()
  use iso_c_binding
  use omp_lib
  implicit none
  interface
    subroutine usleep(microseconds) bind(c)
      import c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface
  integer :: i, total
  integer(omp_lock_kind) :: lock
  total = 0
  call omp_init_lock(lock)
  !$omp parallel do num_threads(2)
  do i = 1, 2
    call usleep(merge(50000, 10000, i == 1))
    call omp_set_lock(lock)
    total = total + i
    call omp_unset_lock(lock)
  end do
  call omp_destroy_lock(lock)
  if (total /= 3) stop 1
end subroutine
