! The interface of exoflow_mpi.c; exoflow_mpi.h documents it.
!
! `comm` is the integer handle of `use mpi`, or comm%mpi_val with `use mpi_f08`. `model` and
! `progress` are the c_funloc of procedures like exoflow_model_callback and
! exoflow_progress_callback in the module exoflow_c.
module exoflow_mpi
  use, intrinsic :: iso_c_binding, only: c_funptr, c_int32_t, c_ptr
  implicit none
  private
  public :: exoflow_mpi_run, exoflow_mpi_finalize

  interface
    function exoflow_mpi_run(retrieval, comm, model, progress, user_data, out_rank) &
        bind(c, name="exoflow_mpi_run_fortran")
      import
      type(c_ptr), value :: retrieval
      integer(c_int32_t), value :: comm
      type(c_funptr), value :: model
      type(c_funptr), value :: progress
      type(c_ptr), value :: user_data
      integer(c_int32_t), intent(inout) :: out_rank
      integer(c_int32_t) :: exoflow_mpi_run
    end function exoflow_mpi_run

    subroutine exoflow_mpi_finalize() bind(c)
    end subroutine exoflow_mpi_finalize
  end interface
end module exoflow_mpi
