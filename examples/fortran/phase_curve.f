C     A retrieval with the host's own model, a phase curve with a
C     shifted hot spot: fixed form, single precision and COMMON blocks.
C     Kill it and start it again, and it goes on from phase_curve.ckpt.
      PROGRAM PHASES
      INTEGER NCALL, IFAIL
      COMMON /TALLY/ NCALL

      NCALL = 0
      CALL RETRV(IFAIL)
      IF (IFAIL .NE. 0) STOP 1
      WRITE (*, '(A, I7)') 'MODEL CALLS IN THIS RUN', NCALL
      END

C     Made-up fluxes in ppm, evenly spaced from the transit on.
      BLOCK DATA CURVE
      INTEGER MY, NY
      PARAMETER (MY = 64)
      REAL PHASE, FLUX, ERR
      COMMON /SEEN/ PHASE(MY), FLUX(MY), ERR(MY), NY
      DATA NY /8/, ERR /MY*100./
      DATA PHASE /0., .125, .25, .375, .5, .625, .75, .875, 56*0./
      DATA FLUX /590., 1090., 2340., 3190., 3560., 2800., 1620., 810.,
     &           56*0./
      END

C     X is the mean, the amplitude and the shift. KIND is 2 if the
C     Jacobian KK is wanted, and IREPLY = 1 rejects the point.
      SUBROUTINE FORWRD(KIND, X, Y, DARK, KK, LD, IREPLY)
      INTEGER KIND, LD, IREPLY, MY, NY, NCALL, I
      PARAMETER (MY = 64)
      REAL X(*), Y(*), DARK(*), KK(LD, *), PHASE, FLUX, ERR, ANGLE
      COMMON /SEEN/ PHASE(MY), FLUX(MY), ERR(MY), NY
      COMMON /TALLY/ NCALL

      NCALL = NCALL + 1
      DARK(1) = X(1) - X(2)
      IF (DARK(1) .LT. 0.) IREPLY = 1
      DO 10 I = 1, NY
         ANGLE = 6.2831853 * PHASE(I) + X(3)
         Y(I) = X(1) - X(2) * COS(ANGLE)
         IF (KIND .EQ. 2) THEN
            KK(I, 1) = 1.
            KK(I, 2) = -COS(ANGLE)
            KK(I, 3) = X(2) * SIN(ANGLE)
         END IF
   10 CONTINUE
      END

C     Only this subroutine knows exoflow.
      SUBROUTINE RETRV(IFAIL)
      USE EXOFLOW
      INTEGER IFAIL, MY, NY
      PARAMETER (MY = 64)
      REAL PHASE, FLUX, ERR, OFF(3)
      COMMON /SEEN/ PHASE(MY), FLUX(MY), ERR(MY), NY
      EXTERNAL FORWRD
      TYPE(EXOFLOW_CONFIG) CONF
      TYPE(EXOFLOW_PRIOR) PRIOR
      TYPE(EXOFLOW_OBSERVATION) OBS
      TYPE(EXOFLOW_RETRIEVAL) RUN
      TYPE(EXOFLOW_POSTERIOR) POST
      CHARACTER(:), ALLOCATABLE :: REPORT
      CHARACTER(300) WHY

      CALL CONF%CREATE('retrieval.checkpoint = "phase_curve.ckpt"')
      CALL CONF%UPDATE('retrieval.model_id = "cosine, version 1"')
      CALL PRIOR%UNIFORM((/0., 0., -1./), (/5000., 5000., 1./))
      CALL OBS%CREATE(FLUX(1:NY), ERR(1:NY), IFAIL, WHY)
      IF (IFAIL .EQ. 0) CALL RUN%CREATE(PRIOR, OBS, CONF, IFAIL, WHY)
      CALL RUN%SET_NAMES(EXOFLOW_PARAMETERS,
     &                   (/'mean     ', 'amplitude', 'shift    '/),
     &                   (/'ppm', 'ppm', 'rad'/))
      CALL RUN%SET_NAMES(EXOFLOW_DERIVED, (/'darkest'/), (/'ppm'/))
      CALL RUN%OFFER_JACOBIANS(MY)

      IF (IFAIL .EQ. 0) CALL RUN%CHECK_DERIVATIVES_32(FORWRD, OFF,
     &                  (/0.6, 0.3, 0.4/), IFAIL, WHY)
      IF (IFAIL .EQ. 0) CALL RUN%RUN_CALLBACK_32(FORWRD,
     &                  STAT=IFAIL, ERRMSG=WHY)
      IF (IFAIL .EQ. 0) CALL RUN%POSTERIOR(POST, IFAIL, WHY)
      IF (IFAIL .EQ. 0) THEN
         CALL POST%REPORT(REPORT)
         WRITE (*, '(A)') REPORT
      ELSE
         WRITE (*, '(A)') WHY
      END IF

      CALL POST%FREE()
      CALL RUN%FREE()
      CALL OBS%FREE()
      CALL PRIOR%FREE()
      CALL CONF%FREE()
      END
