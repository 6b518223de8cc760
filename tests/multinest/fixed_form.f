c     A host in the style of ARCiS: fixed form, COMMON blocks, external
c     callbacks with too few arguments and plain arrays, a root that
c     ends in a slash, and logZero = -huge. Its model changes directory.
c     It reads the files back, and stops with a code if they are wrong.
      program retrieve
      use Nested
      implicit none
      integer ndims, npar
      parameter (ndims = 2, npar = 3)
      integer pwrap(ndims), context, status, rows, calls, dumps
      double precision row(npar + 1), weight, chi2, total, mean, lnz
      character*100 root
      character*4096 home
      common /state/ lnz, calls, dumps
      external getloglike, dumper

      call getcwd(home)
      root = 'fixed form/'
      pwrap = 0
      context = 0
      calls = 0
      dumps = 0
      call nestRun(.false., .true., .false., 400, 0.5d0, 0.3d0, ndims,
     &     npar, ndims, 100, 100, -1d90, root, 7, pwrap, .false.,
     &     .false., .true., .true., -huge(1d0), 0, getloglike, dumper,
     &     context)
      call chdir(trim(home))
c     The likelihood is a normalised Gaussian, in a prior of area 400.
      if (dumps .lt. 1 .or. abs(lnz + log(400d0)) .gt. 0.15d0) stop 1

      open (10, file=trim(root)//'.txt', status='old')
      total = 0
      mean = 0
      do
         read (10, *, iostat=status) weight, chi2, row(1:npar)
         if (status .ne. 0) exit
         if (abs(row(3) - row(1)*row(2)) .gt. 1d-12) stop 2
         total = total + weight
         mean = mean + weight*row(1)
      end do
      if (abs(total - 1) .gt. 1d-9 .or. abs(mean - 3) .gt. 0.15) stop 3

      open (11, file=trim(root)//'post_equal_weights.dat', status='old')
      rows = 0
      mean = 0
      do
         read (11, *, iostat=status) row
         if (status .ne. 0) exit
         rows = rows + 1
         mean = mean + row(2)
      end do
      if (rows .lt. 1000 .or. abs(mean/rows + 2) .gt. 0.15) stop 4
      end

      subroutine getloglike(cube, ndims, npar, lnew)
      implicit none
      integer ndims, npar, calls, dumps
      double precision cube(npar), lnew, lnz
      common /state/ lnz, calls, dumps

      calls = calls + 1
      if (calls .eq. 1) call chdir('/')
      if (lnew .ne. -huge(1d0)) stop 5
      cube(1:ndims) = 20*cube(1:ndims) - 10
      cube(3) = cube(1)*cube(2)
      lnew = -((cube(1) - 3)**2 + (cube(2) + 2)**2)/2
     &     - log(8*atan(1d0))
c     As where a structure does not converge. It counts as prior.
      if (cube(1) .lt. -5) lnew = -1d300
      end

      subroutine dumper(nsamples, nlive, npar, physlive, posterior,
     &     paramconstr, maxloglike, logz, inslogz, logzerr, context)
      implicit none
      integer nsamples, nlive, npar, context, calls, dumps
      double precision physlive(nlive, npar + 1), paramconstr(4*npar)
      double precision posterior(nsamples, npar + 2)
      double precision maxloglike, logz, inslogz, logzerr, lnz
      common /state/ lnz, calls, dumps

      dumps = dumps + 1
      lnz = logz
      end
